"""Every feature through Python, the command line and the browser, on four sizes of input.

`python -m benchmarks.timing [python] [terminal] [browser] [scaling]`. The inputs are simulated, and
nothing was tuned to them. A cell gives seconds and the process's peak memory. Linux only.
"""

import gc
import subprocess
import sys
import tempfile
import time
from collections.abc import Callable, Iterator
from pathlib import Path
from typing import Any

import numpy as np
import pandas as pd

from benchmarks.cohorts import cohorts_folder
from empd_core import forecast, signal_test, tradeoff
from panelplan import prepare, read_cohort
from panelplan.classification import ClassifierSettings, fit_classification, lock_study
from panelplan.report import report_files
from panelplan.settings import Method
from panelplan.storage import save_study
from panelplan.study import plan_study
from panelplan.study.evaluation import evaluate, warm_up
from tests.planted import cohort_of
from tests.system.driver import ANSWER, Planner, Server, chromium, new_browser, write_pilot

SHAPES = ((12, 20_000), (128, 12_625), (1200, 5_000), (60, 60_000))  # samples, genes
Files = tuple[Path, Path]
Cells = Iterator[tuple[str, str]]


def intensities(n_samples: int, n_genes: int) -> np.ndarray:
    """Correlated genes, of which 40 differ between the classes by varying amounts."""
    rng = np.random.default_rng([n_samples, n_genes])
    shared = rng.normal(size=(n_samples, 8)) @ rng.normal(0, 0.12, (8, n_genes))
    noise = rng.normal(size=shared.shape) * rng.uniform(0.3, 0.7, n_genes)
    logged = rng.normal(8, 1.5, n_genes) + shared + noise
    logged[n_samples // 2 :, :40] += rng.normal(0, 0.3 + 12 / n_samples, 40)
    return 2**logged


def timed(work: Callable[[], Any], process: int | str = "self") -> str:
    gc.collect()
    Path(f"/proc/{process}/clear_refs").write_text("5")  # resets the peak
    start = time.perf_counter()
    work()
    seconds = time.perf_counter() - start
    peak = Path(f"/proc/{process}/status").read_text().partition("VmHWM:")[2].split()[0]
    return f"{seconds:.2f} s, {int(peak) / 2**20:.1f} GiB"


def python(files: Files) -> Cells:
    cohort = read_cohort(files[0], samples=files[1])
    data = prepare(cohort)
    X, y, study = data.X, data.y, plan_study(data)
    features: dict[str, Callable[[], Any]] = {
        "Reading": lambda: read_cohort(files[0], samples=files[1]),
        "Reading's peer, `pandas.read_csv`": lambda: pd.read_csv(files[0], index_col=0),
        "Preprocessing and checks": lambda: prepare(cohort),
        "Trade-off": lambda: tradeoff(X, y),
        "Trade-off, Wilcoxon": lambda: tradeoff(X, y, statistic="wilcoxon"),
        "Trade-off, moderated and linear": lambda: tradeoff(
            X, y, statistic="moderated", classifier="linear"
        ),
        "Trade-off, `paper`": lambda: tradeoff(X, y, protocol="paper"),
        "Trade-off and signal test, EBC": lambda: evaluate(data, Method(classifier="ebc")),
        "Signal test": lambda: signal_test(X, y),
        "Forecast": lambda: forecast(X, y, study_size=2 * len(y)),
        "Classifier": lambda: fit_classification(data, ClassifierSettings()),
        "Report": lambda: report_files(study, cohort),
        "Locked model and saved study": lambda: (lock_study(study), save_study(study, cohort)),
    }
    for name, work in features.items():
        yield name, timed(work)


def command(*words: object) -> str:
    """The peak comes from a small parent, since a child's starts at its parent's size."""
    parent = (
        "import resource, subprocess, sys;"
        "subprocess.run(sys.argv[1:], check=True, stdout=subprocess.DEVNULL);"
        "print(resource.getrusage(resource.RUSAGE_CHILDREN).ru_maxrss)"
    )
    line = [sys.executable, "-c", parent, sys.executable, "-m", "panelplan", *map(str, words)]
    start = time.perf_counter()
    peak = int(subprocess.check_output(line, stderr=subprocess.DEVNULL))
    return f"{time.perf_counter() - start:.2f} s, {peak / 2**20:.1f} GiB"


def terminal(files: Files) -> Cells:
    inputs, out = (files[0], "--samples", files[1]), files[0].parent
    yield "`--help`", command("--help")
    yield "`inspect`", command("inspect", *inputs)
    yield "`plan`, report included", command("plan", *inputs, "--out", out / "plan")
    yield "`predict`", command("predict", out / "plan" / "model.json", files[0])
    yield "`classify`", command("classify", *inputs, "--out", out / "classify")


def browser(files: Files) -> Cells:
    with chromium() as engine:
        start = time.perf_counter()
        with Server(files[0].parent, stdout=subprocess.DEVNULL) as server:
            planner = Planner(new_browser(engine), server.url)
            planner.sees("Use the example")
            yield "From the command to the first page", f"{time.perf_counter() - start:.2f} s"

            def step(action: Callable[[], Any], until: str = "") -> str:
                def work() -> None:
                    action()
                    if until:
                        planner.sees(until)
                    planner.settle()

                planner.page.wait_for_timeout(2000)  # a planner reads the page first
                return timed(work, server.pid)

            size = "Patients per group in the whole study"
            yield "Upload and check", step(lambda: planner.upload(*files))
            planner.go("Trade-off")
            yield "Trade-off", step(lambda: planner.press("Find the trade-off"), ANSWER)
            planner.go("Study design")
            yield "Forecast", step(lambda: planner.enter(size, 700), "is forecast to")
            yield "Change the target", step(lambda: planner.enter("Target (%)", 90), "is 90% of")
            yield "Change the page", step(lambda: planner.go("Panel"), "Ranked on all")
            planner.go("Classifier")
            yield "Classifier", step(lambda: planner.press("Fit the"), "In cross-validation")
            planner.go("Report")
            yield "Report", step(lambda: planner.download("report.pdf"))


def scaling() -> None:
    y = np.arange(60) >= 30
    for genes in (6000, 60_000):
        X = np.log2(intensities(60, genes))
        print(f"Trade-off, 60 x {genes:,}:", timed(lambda X=X: tradeoff(X, y, repeats=100)))
    tcga = cohorts_folder() / "tcga_brca_mirna"
    with tempfile.TemporaryDirectory() as out:
        inputs = (tcga / "expression.csv.gz", "--samples", tcga / "samples.csv")
        print("`plan` on tcga_brca_mirna:", command("plan", *inputs, "--out", out))


def main() -> None:
    wanted = sys.argv[1:] or ["python", "terminal", "browser", "scaling"]
    warm_up()
    with tempfile.TemporaryDirectory() as folder:
        inputs = {
            f"{n:,} x {genes:,}": write_pilot(
                Path(folder) / str(n), cohort_of(intensities(n, genes))
            )
            for n, genes in SHAPES
        }
        for way in (python, terminal, browser):
            if way.__name__ in wanted:
                table = pd.DataFrame({name: dict(way(files)) for name, files in inputs.items()})
                print(f"\n| {way.__name__.title()} | {' | '.join(table)} |\n{'|---' * 5}|")
                for feature, cells in table.iterrows():
                    print(f"| {feature} | {' | '.join(cells)} |", flush=True)
    if "scaling" in wanted:
        scaling()


if __name__ == "__main__":
    main()
