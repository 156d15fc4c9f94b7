"""Typesets a document with Typst. The text reaches the template as data, never as markup."""

import json
from dataclasses import asdict
from importlib.resources import files
from typing import Any

import typst

from panelplan.report.charts.lettering import printable
from panelplan.report.document import Document


def to_pdf(document: Document) -> bytes:
    blocks = [{"kind": type(block).__name__} | asdict(block) for block in document.blocks]
    content = json.dumps(_for_json(vars(document) | {"blocks": blocks}))
    template = files(__package__).joinpath("template.typ").read_bytes()
    return typst.compile(template, sys_inputs={"document": content})


def _for_json(value: Any) -> Any:
    match value:
        case str():
            return printable(value)
        case bytes():
            return value.decode()
        case dict():
            return {name: _for_json(each) for name, each in value.items() if name != "png"}
        case list() | tuple():
            return [_for_json(each) for each in value]
    return value
