"""What a planner does and reads, on an AppTest."""

import re
from concurrent.futures import wait

from tests.data.test_page import press, upload

from tests.data.planted import cohort_of, log_values


def load(app, **planted):
    return upload(app.switch_page("pages/data.py").run(), cohort_of(log_values(**planted)))


def space(app):
    return app.session_state["workspace"]


def settle(app):
    """Draw the page again, as its progress bar would, until no job is left on it."""
    while app.get("progress"):
        wait([job.future for job in space(app).jobs.values()])
        app.run()
    assert not app.exception
    return app


def visit(app, page):
    return settle(app.switch_page(f"pages/{page}.py").run())


def plan(app, **planted):
    return settle(press(visit(load(app, **planted), "tradeoff"), "Find the trade-off"))


def enter(widgets, label, value):
    return next(widget for widget in widgets if widget.label == label).set_value(value)


def said(alerts):
    """Their text as it shows, without Markdown."""
    return re.sub(r"\\|\*\*|:red\[\]", "", " ".join(alert.value for alert in alerts))


def links(app):
    return [link.proto.label for link in app.get("page_link")]
