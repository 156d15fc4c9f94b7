"""What a planner does and reads, on an AppTest."""

import re
from concurrent.futures import wait

from panelplan.storage import save_plan
from panelplan.ui.study import finished_study
from tests.planted import cohort_of, log_values

EXPRESSION, SHEET = "Expression data", "Sample sheet"


def space(app):
    return app.session_state["workspace"]


def in_use(app):
    assert not app.exception
    return space(app).dataset


def find(widgets, label):
    """By its label, or else by the start of it."""
    starting = [widget for widget in widgets if escaped(widget.label).startswith(label)]
    return min(starting, key=lambda widget: len(widget.label))


def rerun(app):
    """AppTest forgets which tab is open."""
    for key, tab in getattr(app, "open_tabs", {}).items():
        app.session_state[key] = tab
    return app.run()


def settle(app):
    """Draw the page again, as its progress bar would, until no job is left on it."""
    while app.get("progress"):
        wait([job.future for job in space(app).jobs.values()])
        rerun(app)
    assert not app.exception
    return app


def visit(app, page, tab=None):
    app.open_tabs = {f"{page}-tab": tab} if tab else {}
    return settle(rerun(app.switch_page(f"pages/{page}.py")))


def press(app, label):
    find(app.button, label).click()
    return rerun(app)


def enter(app, kind, label, value):
    find(getattr(app, kind), label).set_value(value)
    return settle(rerun(app))


def drop(app, label, name, content):
    box, file = find(app.file_uploader, label), (name, content, "text/csv")
    box.set_value([file] if box.proto.multiple_files else file)
    return settle(rerun(app))


def remove(app, role, path="pilot", index=0):
    next(b for b in app.button if (b.key or "").startswith(f"remove-{path}-{role}-{index}")).click()
    return settle(rerun(app))


def matrix_of(cohort):
    return cohort.values.T.rename_axis("gene").to_csv().encode()


def sheet_of(cohort):
    return cohort.samples.rename_axis("sample").to_csv().encode()


def upload(app, cohort, *, sheet=True):
    drop(app, EXPRESSION, "matrix.csv", matrix_of(cohort))
    return drop(app, SHEET, "sheet.csv", sheet_of(cohort)) if sheet else app


def load(app, **planted):
    return upload(visit(app, "data"), cohort_of(log_values(**planted)))


def plan(app, **planted):
    space(load(app, **planted)).edit({"method.repeats": 20})
    return settle(press(visit(app, "tradeoff"), "Find the trade-off"))


def reopen(app):
    """Save, clear the study, and open the file."""
    saved = save_plan(space(app).plan, finished_study(space(app)), space(app).cache)
    return drop(visit(press(app, "Clear it now"), "data"), EXPRESSION, "renamed.zip", saved)


def escaped(markdown):
    return re.sub(r"\\|\*\*|:red\[\]", "", markdown)


def said(alerts):
    """Their text as it shows, without Markdown."""
    return escaped(" ".join(alert.value for alert in alerts))


def links(app):
    return [link.proto.label for link in app.get("page_link")]
