"""One forecast for 12 + 12 samples x 20,000 genes, beside plug-in simulation of the same grid.

python -m benchmarks.forecast.speed
"""

from timeit import repeat

import numpy as np

from benchmarks.forecast.peers import plug_in_simulation
from benchmarks.forecast.tasks import Task
from empd_core import forecast

STUDY_SIZE = 100


def main() -> None:
    y = np.repeat([0, 1], 12)
    X = np.random.default_rng(0).normal(size=(len(y), 20_000))
    X[y == 1, :50] += 1.5
    pilot = Task("planted", "", "ideal", "diagnosis", X, y, np.arange(len(y)))
    result = forecast(X, y, study_size=STUDY_SIZE)
    grid = (result.phase1_sizes, result.panel_sizes)
    ours = min(repeat(lambda: forecast(X, y, study_size=STUDY_SIZE).low, number=1, repeat=3))
    peer = min(repeat(lambda: plug_in_simulation(pilot, STUDY_SIZE, *grid), number=1, repeat=3))
    print(f"Forecast, with intervals and signal test: {ours:.2f} s")
    print(f"One plug-in simulation, with neither: {peer:.2f} s; ratio {ours / peer:.2f}")


if __name__ == "__main__":
    main()
