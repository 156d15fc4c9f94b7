"""Match the panel stage's measurements to the plan: its genes, its classes and its patients."""

from dataclasses import replace

import numpy as np
import pandas as pd

from panelplan.classification.fingerprints import copies_of
from panelplan.cohort import Cohort
from panelplan.dataset import Classes, Dataset, prepare
from panelplan.dataset.classes import labels_meant
from panelplan.dataset.confounding import STRONG, association
from panelplan.dataset.dependence import name_stems
from panelplan.dataset.leaks import preselection_cautions
from panelplan.errors import InputError
from panelplan.preprocessing import Preprocessor, Recipe
from panelplan.preprocessing.filtering import (
    find_floor,
    find_genes,
    housekeeping_genes,
    steadily_detected,
)
from panelplan.preprocessing.steps import rising_with_rna
from panelplan.readers.matching import match
from panelplan.study.panel import Panel, gene_names
from panelplan.wording import counted, listed

MOST_LOST = 0.25  # of the markers; beyond that it is no longer the planned panel


class UnknownLabels(InputError):
    """The samples are not labelled with the classes of the study."""


def match_assay(panel: Panel, cohort: Cohort, classes: Classes) -> tuple[Dataset, pd.DataFrame]:
    """The panel as measured, normalised by its reference genes; and what became of each marker."""
    markers = _find(cohort, panel.markers)
    spares = panel.stand_ins.filter(like="stand_in_")
    spares = spares.rename(columns=lambda name: name.removeprefix("stand_in_"))
    stand_ins = _find(cohort, spares)
    _require_markers(_fill_places(panel, markers, stand_ins, set(cohort.values.columns)))
    references, notes = _references(panel, cohort, taken=[*markers, *stand_ins])

    def prepared(columns: list[str]) -> Dataset:
        recipe = Recipe(None if references else "none", references=tuple(references))
        wanted = cohort.values.columns.isin([*columns, *references])
        symbols = None if cohort.symbols is None else cohort.symbols[wanted]
        part = replace(cohort, values=cohort.values.loc[:, wanted], symbols=symbols)
        return prepare(part, classes=classes, recipe=recipe)

    # Preparing leaves out a gene whose assay failed, without a look at how it separates classes.
    working = set(prepared([*markers, *stand_ins]).genes)
    genes = _fill_places(panel, markers, stand_ins, working)
    _require_markers(genes)
    dataset = prepared(genes.measured_as.tolist())
    if references and not set(references) & set(dataset.preprocessor.inputs):
        raise InputError(
            f"The reference genes {listed(references)} have one value throughout. Use the "
            "measurements as the instrument exported them."
        )
    # A panel is meant to be all markers, and the patients who chose it are never tested.
    needless = list(preselection_cautions(dataset.X, dataset.y))
    is_confounded = (
        dataset.batches is not None and association(dataset.batches, dataset.y) >= STRONG
    )
    if dataset.technical and not is_confounded:  # markers may well all rise together
        needless.append(dataset.technical)
        dataset = replace(dataset, technical=None)
    cautions = [*(text for text in dataset.cautions if text not in needless), *notes]
    # New samples may name a gene as the plan did.
    planned = [*_names(panel.references), *_names(spares), *_names(panel.markers)]
    names = dict(
        zip([*_find(cohort, panel.references), *stand_ins, *markers], planned, strict=True)
    )
    aliases = {column: names[column] for column in dataset.preprocessor.inputs if column in names}
    preprocessor = replace(dataset.preprocessor, aliases=aliases)
    dataset = replace(dataset, preprocessor=preprocessor, cautions=(*cautions, *_changes(genes)))
    return dataset, genes


def _find(cohort: Cohort, genes: pd.DataFrame) -> list[str]:
    """Each planned gene's column, or "" where it was not measured."""
    return find_genes(_names(genes), cohort.values.columns, cohort.symbols)


def _names(genes: pd.DataFrame) -> list[tuple[str, ...]]:
    return list(zip(genes.gene, gene_names(genes), strict=True))


def _fill_places(
    panel: Panel, markers: list[str], stand_ins: list[str], working: set[str]
) -> pd.DataFrame:
    """Each marker, or else its first stand-in that works and fills no other place."""
    free, rows = working - set(markers), []
    for place, (gene, column) in enumerate(zip(panel.markers.gene, markers, strict=True)):
        if column in working and column not in markers[:place]:
            rows.append((column, "measured"))
            continue
        own = np.flatnonzero(panel.stand_ins.gene == gene)
        stand_in = next((stand_ins[i] for i in own if stand_ins[i] in free), "")
        free.discard(stand_in)
        rows.append((stand_in, "stand-in" if stand_in else "lost"))
    genes = panel.markers.filter(["gene", "symbol"]).reset_index(drop=True)
    return genes.join(pd.DataFrame(rows, columns=["measured_as", "status"]))


def _require_markers(genes: pd.DataFrame) -> None:
    lost = gene_names(genes[genes.status == "lost"])
    if len(lost) > MOST_LOST * len(genes):
        raise InputError(
            f"The panel stage's data lacks usable values for {len(lost)} of the panel's "
            f"{counted(len(genes), 'marker')}, and for their stand-ins: {listed(lost)}. Name the "
            "genes by the IDs or symbols in panel.csv."
        )


def _changes(genes: pd.DataFrame) -> list[str]:
    lost, replaced = (genes[genes.status == status] for status in ("lost", "stand-in"))
    pairs = zip(replaced.measured_as, gene_names(replaced), strict=True)
    changes = {
        "Stand-ins replace markers that failed or were not measured": [
            f"{stand_in} for {marker}" for stand_in, marker in pairs
        ],
        "The model lacks markers that have no usable values and no stand-in": gene_names(lost),
    }
    return [f"{change}: {listed(names, 20)}." for change, names in changes.items() if names]


def _references(panel: Panel, cohort: Cohort, taken: list[str]) -> tuple[list[str], list[str]]:
    """The genes to normalise by, and what must be said of them."""
    columns = cohort.values.columns
    floor = find_floor(rising_with_rna(cohort.values.to_numpy(), cohort.scale), cohort.scale)
    usable = steadily_detected(cohort, floor) & ~columns.isin(taken)
    if cohort.scale == "log":  # a table of delta Ct may keep its reference as a row of zeros
        usable &= (cohort.values.nunique() > 1).to_numpy()
    planned = columns[usable & columns.isin(_find(cohort, panel.references))]
    if len(planned):
        note = f"Only {len(planned)} of the {len(panel.references)} reference genes could be used."
        return sorted(planned), [note] if len(planned) < len(panel.references) else []
    is_housekeeping = housekeeping_genes(cohort) | columns.isin(cohort.references)
    if len(others := columns[usable & is_housekeeping]):
        note = f"No planned reference gene was measured, so {listed(sorted(others))} served."
        return sorted(others), [note]
    if cohort.scale == "log":
        return [], ["No reference gene was measured, so the log values are taken as normalised."]
    wanted = listed(gene_names(panel.references)) or "such as ACTB or GAPDH"
    raise InputError(
        f"No reference gene ({wanted}) was detected in nine tenths of the samples, so they "
        "cannot be normalised. Add those genes or, for delta Ct, set the scale to delta-ct."
    )


def planned_classes(planned: Dataset, cohort: Cohort) -> tuple[Cohort, Classes]:
    """The cohort labelled by the column that holds the study's classes, and those classes."""
    for column in [cohort.label] if cohort.label else list(cohort.samples.columns):
        classes = labels_meant(cohort.samples[column], planned.labels_by_class)
        if all(classes.values()):
            return replace(cohort, label=column), classes
    named = planned.endpoint.by_role(planned.classes)
    wanted = " and ".join(f"the {role}s {name!r}" for role, name in reversed(named.items()))
    found = f"The column {cohort.label!r} does not hold" if cohort.label else "No column holds"
    raise UnknownLabels(
        f"{found} the study's classes. Give a sample sheet that labels {wanted}.",
        app="Or choose the class column, and say which of its labels are cases and controls.",
        command_line="Or name the column with --label and its labels with --classes CASE CONTROL.",
    )


def seen_in_discovery(planned: Dataset, final: Dataset, model: Preprocessor) -> np.ndarray:
    """Which samples of `final` are of a patient who helped to choose the genes."""
    seen = copies_of(planned, final, model)
    for ours in (*_identities(final), name_stems(pd.Index(final.samples)).tolist()):
        for theirs in _identities(planned):
            seen |= np.isin(ours, list(match(ours, theirs)))
    return np.isin(final.patients, final.patients[seen])


def _identities(dataset: Dataset) -> list[list[str]]:
    samples, column = list(dataset.samples), dataset.cohort.patient
    return [samples, dataset.sheet[column].tolist()] if column else [samples]
