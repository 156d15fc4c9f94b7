"""`panelplan classify`: cross-validate the empirical Bayes classifier, and call new samples."""

from pathlib import Path
from typing import TYPE_CHECKING, Annotated, Any

import typer
from typer import Option
from typer.core import TyperCommand

from panelplan.cli.groups import grouped_options
from panelplan.cli.inputs import Inputs
from panelplan.cli.terminal import Out, Overwrite, Seed, progress_bar
from panelplan.errors import InputError

if TYPE_CHECKING:
    from panelplan.dataset import Dataset


class ClassifyCommand(TyperCommand):
    """Gives --new every file that follows it; otherwise the second would join the training data."""

    def parse_args(self, ctx: Any, args: list[str]) -> list[str]:
        words: list[str] = []
        for word in args:
            follows_new = words[-2:-1] == ["--new"] or "".join(words[-1:]).startswith("--new=")
            words += ["--new", word] if follows_new and not word.startswith("-") else [word]
        return super().parse_args(ctx, words)


@grouped_options()
def classify(
    inputs: Inputs,
    out: Out,
    keep: Annotated[
        list[str] | None, Option(help="Use only this label; repeat it for each.", metavar="LABEL")
    ] = None,
    new: Annotated[
        list[Path] | None, Option(help="New samples to classify.", metavar="FILES")
    ] = None,
    new_samples: Annotated[
        Path | None, Option(help="Their sample sheet, for matched controls or batches.")
    ] = None,
    genes: Annotated[
        int | None, Option(min=0, help="Genes to keep: 128 unless given, 0 for all.")
    ] = None,
    statistic: Annotated[str, Option(help="d, or a panel's t, wilcoxon or nonredundant.")] = "d",
    force: Annotated[str, Option(help="Genes that the panel must hold.", metavar="A,B")] = "",
    exclude: Annotated[str, Option(help="Genes that it must not hold.", metavar="A,B")] = "",
    confidence: Annotated[
        float | None, Option(min=0, max=1, help="A call is uncertain below this: 0.8 unless given.")
    ] = None,
    prevalence: Annotated[
        float | None, Option(help="Share of cases among those who will be tested.")
    ] = None,
    equal_priors: Annotated[
        bool, Option("--equal-priors", help="Take the classes as equally common.")
    ] = False,
    matched_control: Annotated[
        str | None, Option(help="Label of each patient's control sample.", metavar="LABEL")
    ] = None,
    grouping: Annotated[str, Option(help="mixture, kmeans or single.")] = "mixture",
    group_on: Annotated[
        str | None, Option(help="Measure abundance in this class alone.", metavar="CLASS")
    ] = None,
    a: Annotated[float, Option("--a", help="Weight of the prior on class means.")] = 2.0,
    seed: Seed = 0,
    overwrite: Overwrite = False,
) -> None:
    """Cross-validate the classifier on every label, or on --classes, and call new samples."""
    from panelplan import classification as ebc
    from panelplan.classification import summary
    from panelplan.exports import check_free, csv_bytes, write_files
    from panelplan.model import lock_classification, read_like
    from panelplan.settings import GeneRules, split_names

    given = [*inputs.paths, *(new or ()), *([new_samples] if new_samples else [])]
    check_free(out, summary.FILES, overwrite=overwrite, inputs=given)
    if new_samples and not new:
        raise InputError("--new-samples describes the files given with --new. Add those.")
    confidence = ebc.CONFIDENCE if confidence is None else confidence
    settings = ebc.ClassifierSettings(
        n_genes=ebc.DEFAULT_GENES if genes is None else genes or None,
        statistic=statistic,
        rules=GeneRules(split_names(force), split_names(exclude)),
        grouping=grouping,
        group_on=group_on,
        matched_control=matched_control,
        prevalence=prevalence,
        equal_priors=equal_priors,
        a=a,
        seed=seed,
    )
    dataset = _load(inputs, keep)
    new_cohort = None
    if new:  # read before the long work, so that a wrong file is refused at once
        pairing = {"label": inputs.label, "patient": inputs.patient} if matched_control else {}
        # What was used or set aside by name is of the training files.
        options = inputs.settling | pairing | {"use": None, "set_aside": None}
        new_cohort = read_like(dataset.preprocessor, *new, samples=new_samples, **options)
    with progress_bar("Cross-validating") as progress:
        result = ebc.fit_classification(dataset, settings, progress)

    tables = summary.result_tables(result, confidence)
    doubt = summary.doubt(result)
    warnings = [*dataset.cautions, *([doubt] if doubt else [])]
    lines = [*dataset.notes, "", summary.method(result), summary.verdict(result)]
    lines.append(summary.certainty(tables["posteriors"], confidence))
    if new_cohort is not None:
        calls = ebc.classify_new(result, new_cohort)
        tables[calls.name] = calls.table(confidence)
        lines.append(f"New samples: {summary.certainty(tables[calls.name], confidence)}")
        lines += new_cohort.notes
        warnings += summary.new_sample_cautions(result, calls)
    if no_model := summary.why_no_model(result):
        lines.append(no_model)
    text = "\n".join([*lines, *(f"Warning: {warning}" for warning in warnings), ""])
    files = {f"{name}.csv": csv_bytes(table) for name, table in tables.items()}
    files["classifier.txt"] = text.encode()
    if not no_model:
        files["model.json"] = lock_classification(result).to_json()
    write_files(out, files, overwrite=overwrite, stale=summary.FILES)
    typer.echo(f"{text}Wrote {', '.join(files)} to {out}.")


def _load(inputs: Inputs, labels: list[str] | None) -> "Dataset":
    from panelplan.dataset import prepare

    if not labels:
        return inputs.load()[1]
    if inputs.classes:
        raise InputError("--keep and --classes both choose the classes. Drop one of them.")
    classes = {label: (label,) for label in labels}
    return prepare(inputs.read(), classes=classes, recipe=inputs.recipe())
