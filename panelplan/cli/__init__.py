"""The `panelplan` command. Heavy imports wait inside the commands, so that help is quick."""

import sys
from typing import Annotated

import typer

from panelplan.cli.classify import ClassifyCommand, classify
from panelplan.cli.finalise import finalise
from panelplan.cli.inspect import inspect
from panelplan.cli.plan import plan
from panelplan.cli.predict import predict
from panelplan.cli.terminal import make_printing_safe
from panelplan.cli.validate import validate
from panelplan.errors import InputError

app = typer.Typer(add_completion=False, pretty_exceptions_enable=False, rich_markup_mode=None)
for command in (inspect, plan, classify, predict, finalise, validate):
    app.command(cls=ClassifyCommand if command is classify else None)(command)


@app.callback(invoke_without_command=True)
def serve(
    context: typer.Context,
    port: Annotated[
        int | None, typer.Option(min=1, max=65535, help="Port of the app, on this computer only.")
    ] = None,
    browser: Annotated[bool, typer.Option(help="Open the app in a browser.")] = True,
) -> None:
    """Plan a two-phase biomarker study. Without a command, open the app."""
    if context.invoked_subcommand is None:
        from panelplan.cli.launch import run_app

        run_app(port=port, browser=browser)


def main() -> None:
    make_printing_safe()
    try:
        app()
    except InputError as error:
        print(f"Error: {error}", file=sys.stderr)
        sys.exit(2)
