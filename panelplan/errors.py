"""The refusals that users see."""

from collections.abc import Iterator, Sequence
from contextlib import contextmanager


class InputError(ValueError):
    """Input that cannot be used. The message names the cause and the cure.

    Where the cure is a control in the `app` and an option on the `command_line`, the message ends
    with the second, and `in_app` with the first.
    """

    def __init__(self, message: str, *, app: str = "", command_line: str = "") -> None:
        super().__init__(f"{message} {command_line}".rstrip())
        self.in_app = f"{message} {app}".rstrip()


class AmbiguousInput(InputError):
    """Input with more than one reading, which the keyword `option` settles.

    The app asks `question`; the message adds the command-line option.
    """

    def __init__(self, question: str, *, option: str, choices: Sequence[str]) -> None:
        self.question = question
        self.option = option
        self.choices = tuple(choices)
        flag = "--" + option.replace("_", "-")
        super().__init__(question, command_line=f"Set {flag} to one of: {', '.join(choices)}.")


@contextmanager
def refusing() -> Iterator[None]:
    """The engine knows nothing of this package, so its refusals are translated here."""
    from empd_core import DesignError

    try:
        yield
    except DesignError as error:
        raise InputError(str(error)) from error
