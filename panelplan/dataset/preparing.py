"""From a Cohort to a Dataset: choose samples, shut out leaks, preprocess, group by patient."""

from collections import Counter
from collections.abc import Collection
from dataclasses import replace

import numpy as np
import pandas as pd

from empd_core.endpoint import Endpoint, categorical
from panelplan.cohort import Cohort, known_patients
from panelplan.dataset.classes import CannotCompare, Classes, column_of, resolve_classes
from panelplan.dataset.confounding import confounding_cautions, require_unconfounded
from panelplan.dataset.dependence import find_dependence
from panelplan.dataset.leaks import columns_that_are_not_genes, preselection_cautions
from panelplan.dataset.record import Dataset, digest_of
from panelplan.dataset.technical import (
    DECLARED_BIOLOGICAL,
    genes_that_tell_the_depth,
    removing,
    technical_cause,
    technical_differences,
)
from panelplan.errors import InputError
from panelplan.preprocessing import Recipe, failed_samples, fit_preprocessor
from panelplan.wording import counted, listed


def prepare(
    cohort: Cohort, *, classes: Classes | None = None, recipe: Recipe | None = None
) -> Dataset:
    """Make `cohort` ready for analysis.

    Parameters
    ----------
    cohort : Cohort
        With a label column.
    classes : mapping of str to sequence of str, optional
        The labels merged into each class; of two, the control comes first. By default each label
        is a class.
    recipe : Recipe, optional
        Steps that it leaves open get their defaults.

    Returns
    -------
    Dataset
    """
    chosen = resolve_classes(cohort, classes)
    names = tuple(chosen)
    class_of = {label: index for index, name in enumerate(names) for label in chosen[name]}
    _require_patient_column(cohort)
    as_read = cohort
    cohort, notes = _usable_part(cohort, set(class_of))
    y = cohort.labels.map(class_of).to_numpy(dtype=np.int64)
    endpoint = categorical(y, names)
    _require_patients(endpoint, None, tuple(notes))
    if classes is None and len(names) == 2:
        notes.append(f"Took {names[0]} as the control and {names[1]} as the case; this is a guess.")
    if recipe and recipe.batch:
        require_unconfounded(column_of(cohort, recipe.batch, "batch"), y)

    cohort, safeguards = _genes_only(cohort, y)
    recipe = recipe or Recipe()
    differences = technical_differences(cohort, y, names)
    if len(rare := genes_that_tell_the_depth(differences, cohort, y, recipe)):
        cohort = _select(cohort, cohort.values.index, cohort.values.columns.drop(rare))
        notes.append(
            f"Left out {counted(len(rare), 'gene')} with too few reads to compare, since the "
            "classes differ in depth."
        )
    fit = fit_preprocessor(cohort, removing(differences, cohort, recipe))
    dependence = find_dependence(cohort, fit.X, y, recipe)
    groups = dependence.groups
    _require_patients(endpoint, groups, dependence.notes)
    safeguards += dependence.notes

    if recipe.biological:
        technical = None
        safeguards.append(DECLARED_BIOLOGICAL)
    else:
        if groups is not None and differences:
            differences = technical_differences(cohort, y, names, groups)
        technical = technical_cause(cohort, y, fit, differences, dependence)
    genes, samples = fit.preprocessor.genes, tuple(cohort.values.index)
    symbol_of = {} if cohort.symbols is None else cohort.symbols.to_dict()
    symbols = tuple(map(symbol_of.__getitem__, genes)) if symbol_of else None
    cautions = (
        *([technical] if technical else confounding_cautions(cohort, y)),
        *preselection_cautions(fit.X, y),
        *dependence.cautions,
    )
    identity = (y, names, groups, dependence.batches, samples, symbols, fit.preprocessor, cautions)
    return Dataset(
        X=fit.X,
        endpoint=endpoint,
        cohort=as_read,
        groups=groups,
        samples=samples,
        genes=genes,
        symbols=symbols,
        preprocessor=fit.preprocessor,
        notes=(*notes, *fit.notes, *safeguards),
        cautions=cautions,
        safeguards=tuple(safeguards),
        digest=digest_of(fit.X, *identity),
        batches=dependence.batches,
        patient_column=dependence.patient_column,
        technical=technical,
        normalisers={gene: symbol_of.get(gene, "") for gene in fit.normalisers},
    )


def without_samples(cohort: Cohort, samples: Collection[str]) -> Cohort:
    """The cohort less some samples, with a note that says so."""
    if not samples:
        return cohort
    if unknown := sorted(set(samples) - set(cohort.values.index)):
        raise InputError(f"There is no sample {listed(unknown)} to leave out. Check its ID.")
    rows = ~cohort.values.index.isin(samples)
    notes = (*cohort.notes, f"Left out on request: {', '.join(sorted(samples))}.")
    return replace(cohort, values=cohort.values[rows], samples=cohort.samples[rows], notes=notes)


def _usable_part(cohort: Cohort, labels: set[str]) -> tuple[Cohort, list[str]]:
    notes = []
    wanted = cohort.labels.isin(labels).to_numpy()
    if others := Counter(label.strip() or "no label" for label in cohort.labels[~wanted]):
        kinds = listed(f"{label} ({n})" for label, n in sorted(others.items()))
        notes.append(f"Left out {counted(others.total(), 'sample')} of no chosen class: {kinds}.")
    genes = cohort.values.columns.drop(cohort.control_probes)
    if genes.empty:
        raise InputError("The file holds only control probes. Use the full expression matrix.")
    if len(cohort.control_probes):
        notes.append(f"Set aside {counted(len(cohort.control_probes), 'control probe')} (AFFX).")
    cohort = _select(cohort, cohort.values.index[wanted], genes)

    infinite = np.isinf(cohort.values.to_numpy())
    if infinite.any():
        cohort = replace(cohort, values=cohort.values.mask(infinite))
        notes.append(f"Treated {counted(int(infinite.sum()), 'infinite value')} as missing.")
    failed = failed_samples(cohort)
    if failed.any():
        samples = cohort.values.index
        if failed.mean() > 0.5 and (cohort.values[failed].nunique(axis=1) == 1).all():
            raise InputError(
                f"Every gene has the same value in {listed(samples[failed], 5)}, so there is "
                "nothing to compare. Check that the file holds the expression values."
            )
        notes.append(f"Left out samples with almost nothing measured: {listed(samples[failed])}.")
        cohort = _select(cohort, samples[~failed], cohort.values.columns)
    return cohort, notes


def _genes_only(cohort: Cohort, y: np.ndarray) -> tuple[Cohort, list[str]]:
    reasons = columns_that_are_not_genes(cohort, y)
    notes = [
        f"Set aside {listed(names)} from the genes: {reason}." for reason, names in reasons.items()
    ]
    if reasons:
        genes = cohort.values.columns.drop([name for names in reasons.values() for name in names])
        if genes.empty:
            raise InputError(" ".join([*notes, "No gene is left. Use an expression matrix."]))
        cohort = _select(cohort, cohort.values.index, genes)
    return cohort, notes


def _select(cohort: Cohort, samples: pd.Index, genes: pd.Index) -> Cohort:
    """Part of a cohort, sorted by ID so that the order in the files changes nothing."""
    samples, genes = samples.sort_values(), genes.sort_values()
    rows = cohort.values.index.get_indexer(samples)
    columns = cohort.values.columns.get_indexer(genes)
    values = cohort.values.to_numpy(dtype=float)[np.ix_(rows, columns)]
    return replace(
        cohort,
        values=pd.DataFrame(values, index=samples, columns=genes, copy=False),
        samples=cohort.samples.iloc[rows].set_axis(samples),
        symbols=None if cohort.symbols is None else cohort.symbols.iloc[columns].set_axis(genes),
    )


def _require_patient_column(cohort: Cohort) -> None:
    if not cohort.patient:
        return
    patients, labels = known_patients(column_of(cohort, cohort.patient, "patient")), cohort.labels
    known = (patients != "") & (labels != "")
    n_patients, n_labels = patients[known].nunique(), labels[known].nunique()
    is_class = n_patients == n_labels == len(set(zip(patients[known], labels[known], strict=True)))
    if cohort.patient == cohort.label or (is_class and known.all()):
        raise InputError(
            f"The patient column {cohort.patient!r} holds the classes, so each class would count "
            "as one patient. Choose the column that names each sample's patient, or none."
        )


def _require_patients(
    endpoint: Endpoint, groups: np.ndarray | None, context: tuple[str, ...] = ()
) -> None:
    classes, counts = endpoint.names, endpoint.sizes(groups)
    fewest = 3 if len(classes) == 2 else 2
    if min(counts) < fewest:
        small = listed(
            f"{name} has {n}" for name, n in zip(classes, counts, strict=True) if n < fewest
        )
        problem = f"Too few samples: each class needs at least {fewest} patients, but {small}."
        cure = "Add samples, merge labels into one class, or compare other classes."
        raise CannotCompare(" ".join([problem, *context, cure]))
