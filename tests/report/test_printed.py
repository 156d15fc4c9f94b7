from concurrent.futures import ThreadPoolExecutor

import numpy as np
import pandas as pd

from panelplan.report.charts import spec
from panelplan.report.charts.printed import pictures, to_figure
from panelplan.report.charts.screen import to_plotly

NAME = r"<b>$\bad$</b>"
X, Y = [1, 2], [0.6, 0.7]
LAYERS = (
    spec.Line(X, Y, NAME),
    spec.Points(X, Y),
    spec.Band(X, Y, [0.8, 0.9]),
    spec.Boxes(X, np.linspace(Y, 0.9, 5)),
    spec.Bars(X, Y),
    spec.Rule(0.5),
)
CHART = spec.Chart("all", "", "", spec.Axis(NAME), spec.Axis("y"), LAYERS, pd.DataFrame())


def test_screen_and_print_show_the_same_values_and_keep_text_as_text():
    screen, axes = to_plotly(CHART), to_figure(CHART).axes[0]
    assert list(screen.data[0].y) == list(axes.lines[0].get_ydata()) == Y
    assert screen.data[0].name == r"&lt;b&gt;$\bad$&lt;/b&gt;"
    svg, png = pictures(CHART, "svg", "png")  # mathtext would raise on the name
    assert b"<svg" in svg
    assert png.startswith(b"\x89PNG")


def test_two_planners_can_print_at_once():
    with ThreadPoolExecutor(3) as pool:
        drawn = set(pool.map(lambda _: pictures(CHART, "png")[0], range(3)))
    assert drawn == {pictures(CHART, "png")[0]}
