"""Olink's exports, which mix controls, detection limits and QC rows with the samples."""

from pathlib import PurePosixPath

from panelplan.readers.parts import Format, Reading
from panelplan.readers.table.grid import Grid
from panelplan.readers.table.unsupported import refusal


def refuse(grid: Grid, path: PurePosixPath, reading: Reading) -> None:
    top = grid.select(slice(10), slice(30))
    if any({"OlinkID", "Olink ID"}.intersection(top.row(i)) for i in range(top.shape[0])):
        raise refusal(
            grid.source,
            "an Olink NPX export",
            "Export a CSV table of the NPX values alone, one row a sample and one column an "
            "assay, without the control samples and the LOD rows",
        )


FORMATS = (Format(read_grid=refuse, gives_sheets=True),)
