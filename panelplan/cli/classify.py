"""`panelplan classify`: cross-validate the empirical Bayes classifier, and call new samples."""

from dataclasses import replace
from pathlib import Path
from typing import Annotated, Any

import typer
from typer import Option
from typer.core import TyperCommand

from panelplan.cli.groups import grouped_options
from panelplan.cli.inputs import Inputs, only_given
from panelplan.cli.terminal import Out, Overwrite, progress_bar
from panelplan.errors import InputError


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
    statistic: Annotated[
        str | None, Option(help="d (default), or a panel's moderated, t or wilcoxon.")
    ] = None,
    force: Annotated[
        str | None, Option(help="Genes that the panel must hold.", metavar="A,B")
    ] = None,
    exclude: Annotated[
        str | None, Option(help="Genes that it must not hold.", metavar="A,B")
    ] = None,
    confidence: Annotated[
        float | None, Option(min=0, max=1, help="A call is uncertain below this: 0.8 unless given.")
    ] = None,
    prevalence: Annotated[
        float | None,
        Option(help="Share of cases among those tested: a saved study's unless given."),
    ] = None,
    equal_priors: Annotated[
        bool, Option("--equal-priors", help="Take the classes as equally common.")
    ] = False,
    matched_control: Annotated[
        str | None, Option(help="Label of each patient's control sample.", metavar="LABEL")
    ] = None,
    grouping: Annotated[str | None, Option(help="mixture (default), kmeans or single.")] = None,
    group_on: Annotated[
        str | None, Option(help="Measure abundance in this class alone.", metavar="CLASS")
    ] = None,
    a: Annotated[
        float | None, Option("--a", help="Weight of the prior on class means: 2 unless given.")
    ] = None,
    paper: Annotated[
        bool, Option("--paper", help="Take genes as independent, and group only those kept.")
    ] = False,
    seed: Annotated[
        int | None, Option(min=0, help="Seed of the random draws: 0 unless given.")
    ] = None,
    overwrite: Overwrite = False,
) -> None:
    """Cross-validate the classifier on every label, or on --classes, and call new samples."""
    from panelplan import classification as ebc
    from panelplan.classification import lock_classification, summary
    from panelplan.exports import check_free, csv_bytes, write_files
    from panelplan.loading import classifier_settings, read_exactly
    from panelplan.settings import split_names

    given = [*inputs.paths, *(new or ()), *([new_samples] if new_samples else [])]
    check_free(out, summary.FILES, overwrite=overwrite, inputs=given)
    if new_samples and not new:
        raise InputError("--new-samples describes the files given with --new. Add those.")
    if keep and inputs.classes:
        raise InputError("--keep and --classes both choose the classes. Drop one of them.")
    changes = only_given({"classifier.confidence": confidence, "method.seed": seed})
    if keep or inputs.classes or inputs.label:
        changes["classifier.labels"] = keep or None
    plan, loaded = inputs.load(changes)
    dataset, confidence = loaded.prepare(plan.classifier.labels), plan.classifier.confidence
    study = inputs.saved.study if inputs.saved else None
    is_on_panel = plan.classifier.on_panel and plan.classifier.labels is None
    design = study.design if study and is_on_panel else None
    settings = classifier_settings(plan, dataset, design.genes if design else None)

    rules = {"forced": force, "excluded": exclude}
    rules_given: dict[str, Any] = {
        name: split_names(text) for name, text in only_given(rules).items()
    }
    options: dict[str, Any] = {
        "statistic": statistic,
        "grouping": grouping,
        "group_on": group_on,
        "a": a,
    }
    options = only_given(options | {"matched_control": matched_control})
    if paper:
        options["paper"] = True
    if genes is not None:
        options["n_genes"] = genes or None
    if prevalence is not None or equal_priors:
        options |= {"prevalence": prevalence, "equal_priors": equal_priors}
    settings = replace(settings, rules=replace(settings.rules, **rules_given), **options)

    new_cohort = None
    if new:  # read before the long work, so that a wrong file is refused at once
        # What was annotated, used or set aside by name is of the training files.
        theirs = replace(
            inputs, files=new, samples=new_samples, annotation=None, use=None, set_aside=None
        )
        if not settings.matched_control:
            theirs = replace(theirs, label=None, patient=None)
        new_cohort = read_exactly(theirs.given, like=dataset.preprocessor)
    with progress_bar("Cross-validating") as progress:
        result = ebc.fit_classification(dataset, settings, progress, method=plan.method)

    tables = summary.result_tables(result, confidence)
    doubt = result.doubt
    warnings = [*dataset.cautions, *([doubt] if doubt else [])]
    lines = [*dataset.notes, "", summary.method(result), summary.verdict(result)]
    lines.append(summary.certainty(tables["posteriors"], confidence))
    if new_cohort is not None:
        calls = ebc.classify_new(result, new_cohort)
        tables[calls.name] = calls.table(confidence)
        lines.append(f"New samples: {summary.certainty(tables[calls.name], confidence)}")
        errors = summary.error_count(tables[calls.name], new_cohort, calls.classes)
        lines += filter(None, [errors, *new_cohort.notes])
        warnings += summary.new_sample_cautions(result, calls)
    if no_model := result.why_no_model:
        lines.append(no_model)
    text = "\n".join([*lines, *(f"Warning: {warning}" for warning in warnings), ""])
    files = {f"{name}.csv": csv_bytes(table) for name, table in tables.items()}
    files["classifier.txt"] = text.encode()
    if not no_model:
        files["model.json"] = lock_classification(result).to_json()
    write_files(out, files, overwrite=overwrite, stale=summary.FILES)
    typer.echo(f"{text}Wrote {', '.join(files)} to {out}.")
