"""The app under load, in Chromium on loopback: `python -m benchmarks.load [CHECK ...]`."""

import signal
import sys
import tempfile
import time
from collections.abc import Callable
from dataclasses import replace
from pathlib import Path
from typing import Any

import psutil

import panelplan
from panelplan.advice import advise
from panelplan.study import plan_study
from tests.planted import cohort_of, log_values
from tests.system.driver import ANSWER, Planner, Server, chromium, new_browser, write_pilot

BROWSERS, RUNS = 8, 50
KEEP_SECONDS = 5


class Bench:
    def __init__(self, engine: Any, server: Server, folder: Path) -> None:
        self.engine, self.server, self.folder = engine, server, folder
        self.process = psutil.Process(server.pid)

    def pilot(self, number: int, n_samples: int = 24, n_genes: int = 2000) -> tuple[Path, Path]:
        """Each has other values and other gene names."""
        cohort = cohort_of(log_values(n_samples, n_genes, effect=0.9, seed=number))
        named = replace(cohort, values=cohort.values.add_prefix(f"p{number}"))
        return write_pilot(self.folder / str(number), named)

    def planner(self, pilot: tuple[Path, Path]) -> Planner:
        planner = Planner(new_browser(self.engine), self.server.url)
        planner.upload(*pilot)
        planner.go("Trade-off")
        return planner

    def long_job(self) -> Planner:
        planner = self.planner(self.pilot(100, n_samples=60, n_genes=20_000))
        planner.start_slow_job()
        planner.progress()
        return planner

    def seconds_until_idle(self) -> float:
        """Until the start of the first quarter of a second with under a fifth of a core in use."""
        start = time.perf_counter()
        for _ in range(240):
            before = time.perf_counter()
            if self.process.cpu_percent(0.25) < 20:
                return before - start
        raise TimeoutError("the server is still busy")

    def mebibytes(self) -> int:
        self.seconds_until_idle()
        return self.process.memory_info().rss >> 20


def eight_browsers(bench: Bench) -> str:
    pilots = [bench.pilot(number) for number in range(BROWSERS)]
    planners = [bench.planner(pilot) for pilot in pilots]
    first = bench.long_job()  # so that all eight are in line at once
    for place, planner in enumerate(planners, start=1):
        planner.press("Find the trade-off")
        planner.sees(f"Waiting: {place} job")
    first.press("Cancel")
    right = 0
    for planner, (matrix, sheet) in zip(planners, pilots, strict=True):
        study = plan_study(panelplan.prepare(panelplan.read_cohort(matrix, samples=sheet)))
        assert study.panel is not None
        planner.sees(advise(study).headline)
        planner.go("Panel")
        right += planner.panel() == study.panel.markers["gene"].tolist()
    return f"each saw its place in line; {right} of {BROWSERS} got the answer and genes of a script"


def cancel(bench: Bench) -> str:
    bench.long_job().press("Cancel")
    return f"the cores are free {bench.seconds_until_idle():.2f} s after the click"


def fifty_runs(bench: Bench) -> str:
    planner = bench.planner(bench.pilot(0, n_samples=40, n_genes=20_000))
    planner.press("Find the trade-off")
    planner.sees(ANSWER)
    planner.open_settings()
    memory = []
    for run in range(1, RUNS + 1):
        # A size that no earlier run tried shows on the heat map when this one has ended.
        planner.apply("Panel sizes to try", f"5, 10, {100 + run}")
        planner.page.locator(".ytick text", has_text=str(100 + run)).wait_for()
        if run % 10 == 0:
            memory.append(bench.mebibytes())
    return f"MiB after every ten runs: {memory}"


def abandoned(bench: Bench) -> str:
    memory = []
    for _ in range(3):
        planner = bench.long_job()
        in_use = bench.process.memory_info().rss >> 20
        planner.page.context.close()
        time.sleep(KEEP_SECONDS + 3)
        memory.append(f"{in_use} then {bench.mebibytes()}")
    return f"MiB during a job and after its study was dropped, three times: {', '.join(memory)}"


def interrupt(bench: Bench) -> str:
    bench.long_job()
    start = time.perf_counter()
    bench.server.send_signal(signal.SIGINT)
    status = bench.server.wait(60)
    return f"Ctrl-C during a job exits with {status} after {time.perf_counter() - start:.1f} s"


CHECKS: dict[str, Callable[[Bench], str]] = {
    check.__name__: check for check in (eight_browsers, cancel, fifty_runs, abandoned, interrupt)
}


def main(names: list[str]) -> None:
    for name in names or CHECKS:
        with (
            tempfile.TemporaryDirectory() as folder,
            chromium() as engine,
            Server(folder, PANELPLAN_KEEP_MINUTES=str(KEEP_SECONDS / 60)) as server,
        ):
            print(f"{name}: {CHECKS[name](Bench(engine, server, Path(folder)))}", flush=True)


if __name__ == "__main__":
    main(sys.argv[1:])
