"""Writes a document for Word, in named styles, so that it takes on the look of a protocol."""

import io
from collections import Counter
from datetime import UTC, datetime

import docx
from docx.document import Document as WordFile
from docx.enum.text import WD_ALIGN_PARAGRAPH
from docx.shared import Emu
from docx.text.paragraph import Paragraph as WordParagraph

from panelplan.report.charts.lettering import printable
from panelplan.report.document import Bullets, Document, Figure, Heading, Paragraph, Table
from panelplan.report.word_styles import PARAGRAPH_STYLES, TEXT_WIDTH, element, set_styles

_MOST_ROWS_KEPT_TOGETHER = 12


def to_word(document: Document) -> bytes:
    file = docx.Document()
    set_styles(file)
    about = file.core_properties
    about.title, about.author, about.comments = document.title, "PanelPlan", ""
    about.last_modified_by = about.author
    about.created = about.modified = datetime.now(UTC)
    footer = file.sections[0].footer.paragraphs[0]
    footer.text = f"{document.footer}\t"
    _add_field(footer, "PAGE", 1)

    file.add_paragraph(document.title, "Title")
    file.add_paragraph(printable(document.subtitle), "Subtitle")
    numbers: Counter[type] = Counter()
    for block in document.blocks:
        numbers[type(block)] += 1
        match block:
            case Heading():
                heading = file.add_heading(block.text, block.level)
                heading.paragraph_format.page_break_before = block.new_page
            case Paragraph():
                file.add_paragraph(printable(block.text), PARAGRAPH_STYLES[block.style])
            case Bullets():
                for item in block.items:
                    file.add_paragraph(printable(item), "List Bullet")
            case Table():
                _add_caption(file, block, numbers[Table]).paragraph_format.keep_with_next = True
                _add_table(file, block)
            case Figure():
                _add_picture(file, block)
                _add_caption(file, block, numbers[Figure])
    buffer = io.BytesIO()
    file.save(buffer)
    return buffer.getvalue()


def _add_field(paragraph: WordParagraph, instruction: str, shown: int) -> None:
    """A number that Word keeps up to date."""
    run = paragraph.add_run(str(shown), "Strong")
    field = element("fldSimple", instr=instruction)
    paragraph._p.append(field)
    field.append(run._r)


def _add_caption(file: WordFile, block: Table | Figure, number: int) -> WordParagraph:
    kind = type(block).__name__
    caption = file.add_paragraph(style="Caption")
    caption.add_run(f"{kind} ", "Strong")
    _add_field(caption, f"SEQ {kind}", number)
    caption.add_run(printable(f". {block.title}. "), "Strong")
    caption.add_run(printable(block.caption))
    return caption


def _add_picture(file: WordFile, figure: Figure) -> None:
    paragraph = file.add_paragraph()
    paragraph.paragraph_format.keep_with_next = True
    picture = paragraph.add_run().add_picture(io.BytesIO(figure.png), width=TEXT_WIDTH)
    picture._inline.docPr.set("descr", printable(figure.title))


def _add_table(file: WordFile, content: Table) -> None:
    table = file.add_table(0, len(content.header), "Report Table")
    table.autofit = False
    for column, width in zip(table.columns, content.widths, strict=True):
        column.width = Emu(int(TEXT_WIDTH * width / sum(content.widths)))
    # By ID, since looking a style up by name for every cell takes seconds in a long table.
    heading, body = (file.styles[name].style_id for name in ("Table Heading", "Table Text"))
    is_short = len(content.rows) <= _MOST_ROWS_KEPT_TOGETHER
    for index, texts in enumerate([content.header, *content.rows]):
        row = table.add_row()
        properties = row._tr.get_or_add_trPr()
        properties.append(element("cantSplit"))
        if index == 0:
            properties.append(element("tblHeader"))
        for column, (cell, text) in enumerate(zip(row.cells, texts, strict=True)):
            paragraph = cell.paragraphs[0]
            paragraph._p.style = body if index else heading
            paragraph.add_run(printable(text))
            if column >= content.text_columns:
                paragraph.alignment = WD_ALIGN_PARAGRAPH.RIGHT
            if is_short and index < len(content.rows):
                paragraph.paragraph_format.keep_with_next = True
    file.add_paragraph(style="Table Text")
