"""The scale of the values: as the user says, else as the file says, else by the numbers.

Numbers cannot tell Ct from a log intensity, nor delta Ct from its negative. That is asked.

The file's word is in its titles, footnotes and headings, the names of the worksheet and the file,
or a GEO series' type and processing text. It is asked about if it names no scale or several, gives
a formula of its own, or is contradicted by the numbers. So is an untitled table that could hold Ct
(nearly all values above 5, a tenth above 17, none above 60; with over 1,000 genes, only if named as
probes or miRNAs), or that has signs of normalised qPCR (TaqMan assay IDs, a sample that is 1
throughout, ACTB or GAPDH at 0, at 1 or far below the rest). A cell "Undetermined" settles it as Ct.

Otherwise whole or estimated counts are counts, unless negative, from an array or cut off at a
floor. Values are linear if one exceeds 45 or, with negative values, if 1% do in size. If only a few
genes exceed 25, that is asked too.
"""

from typing import get_args

import numpy as np

from panelplan.cohort import LARGEST_LOG, Cohort, Decision, Scale
from panelplan.errors import AmbiguousInput, InputError
from panelplan.readers.ct import FAILED_WELL, MOST_CYCLES, amplified
from panelplan.readers.names import matching
from panelplan.readers.parts import Matrix, Reading
from panelplan.readers.qpcr_units import (
    QPCR_SCALES,
    has_other_formula,
    mentions_qpcr,
    named_scales,
)
from panelplan.wording import listed

SCALES = tuple(dict.fromkeys((*get_args(Scale), *QPCR_SCALES)))
SCALE_LABELS = {
    "log": "Log values: higher is more RNA",
    "linear": "Linear intensities",
    "counts": "Read counts",
    "ct": "Ct or Cq: higher is less RNA",
    "delta-ct": "ΔCt or ΔΔCt (target minus reference): higher is less RNA",
    "minus-delta-ct": "-ΔCt or -ΔΔCt (reference minus target): higher is more RNA",
    "fold-change": "Fold change, RQ or 2^-ΔΔCt: not logged",
}

_DECLARED_TITLE = "Scale, from the file"
_USUAL_LARGEST_LOG = 25
_MOST_STRAYS = 10
_LARGEST_ARRAY_LOG = 17  # scanners have 16 bits
_LONGEST_TITLE = 12  # words
_LARGEST_PANEL = 1000
_LARGEST_QPCR_SCREEN = 2500  # every known miRNA
_ARRAY_PROBE = r".*[_-][as]t|ILMN_\d+|A_\d\d_P\d+"
_MIRNA = r"(?i:(\w{3}[-_.])?(mir|let)[-_.]?\d.*)"
_TAQMAN_ASSAY = r"(.*[ _-])?(Hs|Mm|Rn)\d{8}_[a-z][1H]"
_ABUNDANT_REFERENCES = frozenset({"18S", "ACTB", "B2M", "GAPDH", "RPL13A", "RPLP0"})


def scale_as_given(cohort: Cohort) -> str:
    """Which of SCALES the files held. Delta Ct and fold changes are "log" once read."""
    return next((d.value for d in cohort.decisions if d.option == "scale"), cohort.scale)


def scale_is_declared(cohort: Cohort) -> bool:
    """Whether the files said their scale, and it was neither guessed nor set by the user."""
    return any(d.title == _DECLARED_TITLE for d in cohort.decisions)


def choose_scale(matrices: list[Matrix], reading: Reading) -> str:
    """One of SCALES."""
    scale, title = reading.options["scale"], "Scale"
    if scale is None:
        declared = [(matrix, _declared(matrix)) for matrix in matrices]
        found = {said or _detect(matrix): matrix.source for matrix, said in declared}
        if len(found) > 1 and set(found) != {"counts", "linear"}:
            sources = " and ".join(f"{source} ({name})" for name, source in found.items())
            raise InputError(
                f"The files are on different scales: {sources}. Give files that were processed "
                "alike, or set the scale if they were."
            )
        scale = "linear" if len(found) > 1 else next(iter(found))
        title = _DECLARED_TITLE if any(said for _, said in declared) else title
    elif scale == "log" and any(_falls_with_rna(matrix) for matrix in matrices):
        reading.note(
            "The file speaks of Ct or ΔCt, but the scale is set to log, so the values are used as "
            "they stand. If higher means less RNA, each gene's up and down are reversed."
        )
    reading.decisions["scale"] = Decision("scale", title, scale, SCALES)
    return scale


def _falls_with_rna(matrix: Matrix) -> bool:
    named = {matrix.scale} if matrix.scale else named_scales(matrix.descriptions)
    return bool(named) and named <= {"ct", "delta-ct"}


def _declared(matrix: Matrix) -> str | None:
    """The one scale that the file names and its numbers allow. Other qPCR data is asked about."""
    if matrix.scale:
        return matrix.scale
    named, is_qpcr = named_scales(matrix.descriptions), mentions_qpcr(matrix.descriptions)
    if not (named or is_qpcr):
        return None
    has_undetected = np.isinf(matrix.values).any()
    has_wells = has_undetected or matrix.facts.index.has_duplicates
    if not has_wells and _is_said_in_passing(matrix, named, is_qpcr=is_qpcr):
        return None
    named = named or ({"ct"} if has_undetected else set())
    values = matrix.values[np.isfinite(matrix.values) & (matrix.values != FAILED_WELL)]
    if not values.size:
        return "ct"
    fitting = [scale for scale in named if _fits(scale, values, has_rival=len(named) > 1)]
    if len(fitting) == 1 and not has_other_formula(matrix.descriptions):
        return fitting[0]
    if is_qpcr or len(fitting) > 1:
        raise _qpcr_question(matrix.source, values, "looks like qPCR data")
    return None


def _is_said_in_passing(matrix: Matrix, named: set[str], *, is_qpcr: bool) -> bool:
    """An array or sequencing study may tell how it was validated, or call its controls Ct."""
    is_prose = any(len(text.split()) > _LONGEST_TITLE for text in matrix.descriptions)
    if len(matrix.genes) <= _LARGEST_QPCR_SCREEN:
        return is_prose and not is_qpcr
    if named == {"ct"}:
        return not _LARGEST_ARRAY_LOG < np.nanmedian(matrix.values) < MOST_CYCLES
    return is_prose or not (is_qpcr and named)


def _fits(scale: str, values: np.ndarray, *, has_rival: bool) -> bool:
    """Whether the numbers could be on a scale that the file names."""
    negative, positive = np.mean(values < 0), np.mean(values > 0)
    fractions = np.mean((values > 0) & (values < 1))
    are_ratios = negative == 0 and fractions >= 0.2
    if scale == "fold-change":
        return bool(negative == 0 and fractions >= 0.1)
    if np.abs(values).max() > MOST_CYCLES:
        return False
    if scale == "ct":
        cycles = values[amplified(values)]
        return bool(cycles.size and cycles.min() > 1 and np.median(cycles) > 10)
    if scale == "log":
        return not are_ratios
    # References are abundant, so delta Ct is seldom negative; against a mean it is half the time.
    most_contrary = 0.2 if has_rival else 0.8
    if scale == "minus-delta-ct":
        return bool(positive < most_contrary)
    return bool(negative < most_contrary and not are_ratios and np.median(values) < 20)


def _qpcr_question(source: str, values: np.ndarray, why: str) -> AmbiguousInput:
    low, high = values.min(), values.max()
    are_cycles = np.mean(np.abs(values) <= MOST_CYCLES) >= 0.9
    possible = {
        "ct": are_cycles and low >= -1 and np.median(values) > 5,
        "delta-ct": are_cycles,
        "minus-delta-ct": are_cycles,
        "fold-change": low >= 0,
        "log": are_cycles,
        "linear": low >= 0 or high > LARGEST_LOG or not are_cycles,
        "counts": low >= 0 and not (values % 1).any(),
    }
    return AmbiguousInput(
        f"{source} {why}, but does not make clear what its values ({low:.3g} to {high:.3g}) are. "
        "A higher Ct or ΔCt means less RNA; a higher -ΔCt or fold change (RQ, 2^-ΔΔCt) means "
        "more. Which are they?",
        option="scale",
        choices=[scale for scale, is_possible in possible.items() if is_possible],
    )


def _detect(matrix: Matrix) -> Scale:
    """Judged on shares of all the values, so that their order cannot matter."""
    values = matrix.values
    low, high = np.fmin.reduce(values, axis=None), np.fmax.reduce(values, axis=None)
    probes = _most_match(_ARRAY_PROBE, matrix.genes)
    is_panel = len(matrix.genes) <= _LARGEST_PANEL
    could_be_ct = low >= -1 and (_LARGEST_ARRAY_LOG < high <= MOST_CYCLES or high == FAILED_WELL)
    # Logged protein intensities are as high as Cts, but are many and have other names.
    if could_be_ct and (is_panel or probes or _most_match(_MIRNA, matrix.genes)):
        _ask_if_ct(matrix)
    blocks = np.array_split(values, min(len(values), values.size // 2**16 + 1))
    n_values, n_whole, n_lowest, n_large = np.sum([_tally(b, low) for b in blocks], axis=0)
    # Intensities may be whole too, but are then often cut off at a floor.
    is_floored = low >= 10 and n_lowest >= max(3, 0.005 * n_values)
    if low >= 0 and not (matrix.from_array or probes or is_floored):
        # Estimated counts are whole wherever the reads map to one gene only.
        estimated = low == 0 and n_large and 4 * (n_whole - n_lowest) > n_values - n_lowest
        if n_whole == n_values or estimated:
            return "counts"
    if is_panel and (sign := _sign_of_qpcr(matrix)):
        raise _qpcr_question(matrix.source, values[np.isfinite(values)], sign)
    # Standardised data has a few large values on either side; raw intensities have many.
    if n_large > (0.01 * n_values if low < 0 else 0):
        _refuse_strays(matrix)
        return "linear"
    return "log"


def _most_match(pattern: str, genes: list[str]) -> bool:
    return 2 * len(matching(f"^({pattern})$", genes)) > len(genes)


def _ask_if_ct(matrix: Matrix) -> None:
    cycles = matrix.values[amplified(matrix.values)]
    if not cycles.size or cycles.min() < 2 or cycles.max() > MOST_CYCLES:
        return
    could_be_counts = not (cycles % 1).any()
    if could_be_counts and (cycles.size < 50 or cycles.min() < 10):
        return
    if np.mean(cycles > 5) >= 0.95 and np.mean(cycles > _LARGEST_ARRAY_LOG) >= 0.1:
        raise AmbiguousInput(
            f"The values in {matrix.source} ({cycles.min():.1f} to {cycles.max():.1f}) could be "
            "qPCR Ct values, where higher means less RNA, or log intensities. Which are they?",
            option="scale",
            choices=("ct", "log", "counts") if could_be_counts else ("ct", "log"),
        )


def _sign_of_qpcr(matrix: Matrix) -> str | None:
    """What gives away normalised qPCR values in a panel that has no title."""
    if _most_match(_TAQMAN_ASSAY, matrix.genes):
        return "names TaqMan assays"
    values = matrix.values
    rows = [i for i, gene in enumerate(matrix.genes) if gene.upper() in _ABUNDANT_REFERENCES]
    if len(values) < 3 or values.shape[1] < 3 or np.isnan(values).all():
        return None
    if (values == 1).all(axis=0).any():
        return "has a calibrator sample"
    for row in rows:
        if (values[row] == 0).all() or (values[row] == 1).all():
            return f"is normalised to {matrix.genes[row]}"
    # On any scale that rises with RNA, these genes are among the highest.
    levels = np.fmax.reduce(values[rows], axis=1)
    if rows and (levels < np.nanmedian(values) - 2).all() and np.nanmax(values) <= MOST_CYCLES:
        return f"has its lowest values in {listed(matrix.genes[row] for row in rows)}"
    return None


def _refuse_strays(matrix: Matrix) -> None:
    """One clinical variable among log values must not get the whole matrix logged again."""
    peaks = np.fmax.reduce(matrix.values, axis=1)
    strays = np.flatnonzero(peaks > _USUAL_LARGEST_LOG)
    if 0 < len(strays) <= min(len(peaks) // 10, _MOST_STRAYS):
        raise AmbiguousInput(
            f"The values in {matrix.source} look logged, except for "
            f"{listed([matrix.genes[row] for row in strays])}. Are they log or linear values?",
            option="scale",
            choices=("log", "linear"),
        )


def _tally(values: np.ndarray, lowest: float) -> list[np.intp]:
    """How many are present, whole, the lowest, and too large for a log."""
    tests = (
        ~np.isnan(values),
        values == np.rint(values),
        values == lowest,
        np.abs(values) > LARGEST_LOG,
    )
    return [np.count_nonzero(test) for test in tests]
