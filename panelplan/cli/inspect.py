"""`panelplan inspect`: what was understood of the files, and the quality check."""

from collections.abc import Iterable, Iterator
from typing import TYPE_CHECKING, Annotated

from panelplan.cli.groups import grouped_options
from panelplan.cli.inputs import Inputs
from panelplan.cli.terminal import switch

if TYPE_CHECKING:
    from panelplan.cohort import Cohort

_MOST_NAMES = 50


@grouped_options()
def inspect(
    inputs: Inputs,
    list_all: Annotated[
        bool, switch("--list-all", "Name every sample, gene and row set aside.")
    ] = False,
) -> None:
    """Show how the files are read and check their quality. Nothing is written."""
    from panelplan.dataset import CannotCompare, class_sizes, label_counts
    from panelplan.dataset.example import CREDIT
    from panelplan.dataset.quality import check_quality
    from panelplan.wording import describe_cohort, listed

    _, loaded = inputs.load()
    cohort = loaded.included
    most = sum(cohort.values.shape) if list_all else 10
    reasons = tuple(f"{each.reason} (" for each in cohort.set_aside)
    _section(
        "Read",
        [
            describe_cohort(cohort),
            f"Samples: {listed(cohort.values.index, most)}",
            f"Genes: {listed(cohort.values.columns, most)}",
            *(
                f"{d.title}: {d.value or 'none'}"
                + ("" if inputs.saved else f" (change with --{d.option.replace('_', '-')})")
                for d in cohort.decisions
            ),
            *(note for note in cohort.notes if not note.startswith(reasons)),
            *([CREDIT] if inputs.example else []),
        ],
    )
    if cohort.set_aside:
        _section("Not read as genes or samples", _set_aside(cohort, list_all, not inputs.saved))
    if question := cohort.lone_sample_question:
        _section("Not ready for analysis", [question])
        return
    try:
        counts = label_counts(cohort)
        _section(
            f"Labels in {cohort.label!r}", [listed((f"{k} {n}" for k, n in counts.items()), 20)]
        )
        dataset = loaded.prepare()
    except CannotCompare as reason:
        # The files were read well, and no comparison was asked for.
        if inputs.classes:
            raise
        _section("Not ready for analysis", [str(reason)])
        return
    report = check_quality(dataset)
    _section("Classes", class_sizes(dataset))
    _section("Prepared", [f"Genes kept: {len(dataset.genes):,}", *dataset.notes])
    _section(
        "Quality check",
        [*(f"Warning: {text}" for text in report.warnings), *report.remarks, *report.passed],
    )


def _set_aside(cohort: "Cohort", list_all: bool, can_change: bool) -> Iterator[str]:
    from panelplan.wording import listed

    for each in cohort.set_aside:
        most = len(each.names) if list_all else _MOST_NAMES
        hints = [
            *(["--list-all names them all"] if len(each.names) > most else []),
            *(
                [f"--use NAME reads one as a {each.could_be}"]
                if each.could_be and can_change
                else []
            ),
        ]
        hint = f" ({'; '.join(hints)})" if hints else ""
        yield f"{each.reason} ({len(each.names):,}): {listed(each.names, most)}.{hint}"


def _section(title: str, lines: Iterable[str]) -> None:
    print(title, *(f"  {line}" for line in lines), "", sep="\n")
