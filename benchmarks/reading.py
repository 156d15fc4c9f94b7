"""Time and peak memory of read_cohort on a large text matrix, beside pandas.read_csv.

Each reader runs in a fresh process, once cold and once again. The first read includes loading
Numba, which every analysis needs anyway. The targets are 1.5 times pandas' time and four times
the matrix's float64 size. Linux and macOS only.
"""

import argparse
import resource
import sys
import tempfile
from concurrent.futures import ProcessPoolExecutor
from functools import partial
from multiprocessing import get_context
from pathlib import Path
from timeit import timeit

import numpy as np
import pandas as pd
import pyarrow as pa
import pyarrow.csv

from panelplan.readers import read_cohort

KINDS = ("counts", "four decimals", "full precision")


def write_matrix(path: Path, kind: str, n_genes: int, n_samples: int) -> None:
    values = np.random.default_rng(0).normal(7, 2, (n_samples, n_genes))
    if kind == "counts":
        values = np.floor(2**values)
    elif kind == "four decimals":
        values = values.round(4)
    columns = {f"S{j}": column for j, column in enumerate(values)}
    genes = [f"ENSG{i:011}" for i in range(n_genes)]
    pyarrow.csv.write_csv(pa.table({"gene": genes, **columns}), path)


def peak_bytes() -> int:
    unit = 1 if sys.platform == "darwin" else 1024
    return resource.getrusage(resource.RUSAGE_SELF).ru_maxrss * unit


def measure(reader: str, path: Path) -> tuple[float, float, int]:
    """Seconds for the first and the second read, and bytes that the first adds to peak memory."""
    read = partial(pd.read_csv, index_col=0) if reader == "pandas" else read_cohort
    before = peak_bytes()
    first = timeit(partial(read, path), number=1)
    peak = peak_bytes() - before
    return first, timeit(partial(read, path), number=1), peak


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--genes", type=int, default=60_000)
    parser.add_argument("--samples", type=int, default=500)
    size = parser.parse_args()
    print(
        "| Values | File, MB | read_cohort, s | pandas, s | Ratio | First read | Memory / float64 |"
    )
    print("|---|---|---|---|---|---|---|")
    with (
        tempfile.TemporaryDirectory() as folder,
        ProcessPoolExecutor(1, get_context("spawn"), max_tasks_per_child=1) as fresh,
    ):
        path = Path(folder) / "matrix.csv"
        for kind in KINDS:
            fresh.submit(write_matrix, path, kind, size.genes, size.samples).result()
            peer_first, peer, _ = fresh.submit(measure, "pandas", path).result()
            first, seconds, peak = fresh.submit(measure, "panelplan", path).result()
            print(
                f"| {kind} | {path.stat().st_size / 1e6:.0f} | {seconds:.2f} | {peer:.2f} "
                f"| {seconds / peer:.2f} | {first / peer_first:.2f} "
                f"| {peak / (8 * size.genes * size.samples):.2f} |"
            )


if __name__ == "__main__":
    main()
