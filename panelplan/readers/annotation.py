"""Gene symbols: from an annotation file, else from the matrix itself, else from the IDs.

An ID that the file lists without a symbol has none, and a file's symbol is kept as written. The
column of IDs is found by its content. Without symbols, a column of human Entrez or Ensembl IDs is
looked up. Naming never merges two rows.
"""

import re
from collections import defaultdict
from collections.abc import Iterable
from itertools import islice

import pandas as pd

from panelplan.errors import InputError
from panelplan.genes import are_entrez_ids, is_symbol, split_symbols, symbols_of, unversioned
from panelplan.readers.genes import restore_symbols
from panelplan.readers.names import SYMBOL, Vocabulary
from panelplan.readers.parts import Annotation, Matrix, Reading
from panelplan.wording import listed

_ENTREZ = Vocabulary(r"(.* )?(entrez\w*|locus ?link\w*|ncbi gene id)( .*)?")
_IDENTIFIER = Vocabulary(r"(.* )?(id|probe\w*|feature\w*|address|cluster)( (id|ref|num\w*))?")
# What GEO and the vendors put in a column of symbols for a probe that has none.
_PLACEHOLDER = re.compile(
    r"-*|--Control|[Nn]/?[Aa]|NaN|null|NULL|#N/A|[\d.]+|A_\d\d_P\d+|ILMN_\d+|\S+_[as]t"
    r"|([NX][A-Z]_\d+|ENS[A-Z]*\d{11})(\.\d+)?|(Hs|HS|Mm|Rn)\.\d+|IMAGE:\d+"
)
_PLACEHOLDER_OR_ACCESSION = re.compile(_PLACEHOLDER.pattern + r"|[A-Z]{1,2}\d{5,}(\.\d+)?")
_NEARLY_ALL = 0.95
_ROWS_TRIED = 2000


def gene_symbols(
    matrix: Matrix, annotations: list[Annotation], reading: Reading
) -> pd.Series | None:
    genes = matrix.genes
    id_column = reading.decisions.get("gene_column")
    entrez = id_column is not None and id_column.value in _ENTREZ
    own = _declared(matrix.symbols.values(), reading)
    known = {_key(gene): symbol for gene, symbol in zip(matrix.symbols, own, strict=True) if symbol}
    for annotation in annotations:
        try:
            known |= _annotated(annotation, genes, entrez, reading)
        except InputError as error:
            if not annotation.optional:
                raise
            reading.note(f"An annotation was not used. {error}")
    declared = [known.get(_key(gene)) for gene in genes] if known else [None] * len(genes)
    found = symbols_of(genes, entrez=entrez) if None in declared else [""] * len(genes)
    symbols = [ours if said is None else said for said, ours in zip(declared, found, strict=True)]
    if not (named := sum(map(bool, symbols))):
        return None
    note = f"{named:,} of {len(genes):,} genes have a symbol"
    if looked_up := named - sum(map(bool, declared)):
        share = "" if looked_up == named else f" {looked_up:,} of them"
        note += f",{share} from PanelPlan's table of human genes"
    reading.note(f"{note}.")
    return pd.Series(symbols, index=genes, dtype=str)


def _annotated(
    annotation: Annotation, genes: list[str], entrez: bool, reading: Reading
) -> dict[str, str]:
    """The symbol of each ID that the annotation lists, or "" where it gives none."""
    # The header is included, since a file of two columns may have none.
    columns = {name: [name, *cells.tolist()] for name, cells in annotation.table.items()}
    key = _id_column(columns, genes, entrez)
    if key is None:
        raise InputError(
            f"The IDs in {annotation.source} do not match the genes ({listed(genes, 3)}). "
            "Give the annotation of this platform."
        )
    ids = columns.pop(key)
    symbols = _symbol_column(columns, reading) or _through_gene_ids(columns)
    if not symbols:
        raise InputError(
            f"{annotation.source} has no column of gene symbols, or of human Entrez or Ensembl "
            "IDs. Name the column of symbols 'symbol', or keep just two: the ID and the symbol."
        )
    found = defaultdict(set)
    for gene, symbol in zip(ids, symbols, strict=True):
        found[_key(gene)].add(symbol)
    return {gene: _joined(sorted(own)) for gene, own in found.items()}


def _id_column(columns: dict[str, list[str]], genes: list[str], entrez: bool) -> str | None:
    wanted = set(map(_key, genes))
    shared = {name: wanted.intersection(map(_key, cells)) for name, cells in columns.items()}
    key = max(shared, key=lambda name: len(shared[name]))
    if not shared[key]:
        return None
    if not all(gene.isdecimal() for gene in shared[key]):
        return key
    # Numbers also meet by chance, as row numbers do in a column of Entrez IDs or of positions.
    if key in _ENTREZ or are_entrez_ids(columns[key]):
        nearly_all = len(shared[key]) >= _NEARLY_ALL * min(len(wanted), len(columns[key]) - 1)
        return key if nearly_all or entrez or are_entrez_ids(genes) else None
    return key if key == next(iter(columns)) or key in _IDENTIFIER or len(columns) == 2 else None


def _symbol_column(columns: dict[str, list[str]], reading: Reading) -> list[str] | None:
    named = sorted((n for n in columns if n in SYMBOL), key=lambda n: "symbol" not in n.lower())
    for name in named or (columns if len(columns) == 1 else ()):
        symbols, cells = _declared(columns[name], reading, name), columns[name][1:]
        # A stray word does not make symbols of a column of IDs under another heading.
        least = 0 if named else sum(any(map(str.isdigit, cell)) for cell in cells) / 2
        if name not in _ENTREZ and sum(map(bool, symbols[1:])) > least:
            return symbols
    return None


def _through_gene_ids(columns: dict[str, list[str]]) -> list[str] | None:
    """By the column that names the most rows, whatever it is called."""
    named = {
        heading: sum(map(bool, _looked_up(cells[:: 1 + len(cells) // _ROWS_TRIED], heading)))
        for heading, cells in columns.items()
    }
    if not any(named.values()):
        return None
    best = max(named, key=named.__getitem__)
    return _looked_up(columns[best], best)


def _looked_up(cells: list[str], heading: str) -> list[str]:
    """A cell may list several IDs."""
    ids = [split_symbols(cell.strip("-")) for cell in cells]
    symbols = iter(symbols_of([gene for own in ids for gene in own], entrez=heading in _ENTREZ))
    return [_joined(islice(symbols, len(own))) for own in ids]


def _declared(cells: Iterable[str], reading: Reading, heading: str = "") -> list[str]:
    """A column of symbols as written, less what is no symbol."""
    texts = restore_symbols([_assigned(cell) for cell in cells], reading)
    # Agilent's GENE_NAME holds full names, where other files' holds symbols.
    if 2 * sum(map(_is_prose, texts)) > sum(map(bool, texts)):
        return [""] * len(texts)
    # GEO's IDENTIFIER falls back on an accession number. Under "symbol", one is meant as such.
    no_symbol = _PLACEHOLDER if "symbol" in heading.lower() else _PLACEHOLDER_OR_ACCESSION
    return [
        text if is_symbol(text) or not all(map(no_symbol.fullmatch, split_symbols(text))) else ""
        for text in texts
    ]


def _assigned(cell: str) -> str:
    """Affymetrix's gene_assignment reads "accession // symbol // title // ... /// accession"."""
    if " // " not in cell:
        return cell
    assignments = (part.split(" // ") for part in cell.split(" /// "))
    return _joined(fields[1].strip(" -") for fields in assignments if len(fields) > 1)


def _is_prose(cell: str) -> bool:
    return " " in cell and any(" " in part for part in split_symbols(cell))


def _joined(symbols: Iterable[str]) -> str:
    return " /// ".join(dict.fromkeys(filter(None, symbols)))


def _key(gene: str) -> str:
    """Illumina's manifests pad the numbers that its exports write plainly, and pandas adds ".0"."""
    number = gene.removesuffix(".0")
    return (number.lstrip("0") or "0") if number.isdecimal() else unversioned(gene)
