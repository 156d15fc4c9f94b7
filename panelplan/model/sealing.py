"""The outside of model.json: its name, its version and its checksum."""

import hashlib
import json
from typing import Any

import numpy as np

from panelplan.errors import InputError

FORMAT = "panelplan-model"
VERSION = 2


def seal(fields: dict[str, Any]) -> bytes:
    """JSON with a line for each field."""
    content = {"format": FORMAT, "format_version": VERSION, **fields}
    content = json.loads(json.dumps(content, default=_as_plain))
    content["checksum"] = _checksum(content)
    lines = (f' "{name}": {json.dumps(value, allow_nan=False)}' for name, value in content.items())
    return ("{\n" + ",\n".join(lines) + "\n}\n").encode()


def unseal(data: bytes) -> dict[str, Any]:
    try:
        content = json.loads(data)
    except (ValueError, RecursionError):
        content = None
    if not isinstance(content, dict) or content.get("format") != FORMAT:
        raise InputError(
            "This is not a PanelPlan model, or it is damaged or cut short. Use a model.json as "
            "PanelPlan wrote it."
        )
    version = content.get("format_version")
    if isinstance(version, int) and version > VERSION:
        raise InputError(
            f"This model has format version {version}, from a newer PanelPlan; this one reads up "
            f"to version {VERSION}. Update PanelPlan."
        )
    if content.pop("checksum", None) != _checksum(content):
        raise InputError(
            "This model was edited or damaged after it was locked: its checksum does not match. "
            "Use the original file, or lock the model again."
        )
    return content


def _checksum(content: dict[str, Any]) -> str:
    """Of the content, so that an editor's indentation and line ends do not count."""
    canonical = json.dumps(content, sort_keys=True, separators=(",", ":"))
    return hashlib.sha256(canonical.encode()).hexdigest()


def _as_plain(numbers: np.ndarray | np.generic) -> Any:
    """JSON has no NaN, so a gap is null."""
    return np.where(np.isnan(numbers), np.array(None), numbers).tolist()
