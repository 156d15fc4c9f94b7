"""Array fields that pydantic validates. In JSON they are lists, in which a gap is null."""

from typing import Annotated, Any

import numpy as np
from pydantic import PlainSerializer, PlainValidator


def _as_lists(array: np.ndarray) -> Any:
    return np.where(np.isnan(array), np.array(None), array).tolist()


_AS_LISTS = PlainSerializer(_as_lists, when_used="json")
Floats = Annotated[np.ndarray, PlainValidator(lambda cells: np.asarray(cells, float)), _AS_LISTS]
Integers = Annotated[np.ndarray, PlainValidator(lambda cells: np.asarray(cells, int)), _AS_LISTS]
