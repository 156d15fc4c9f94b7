"""The genes of one design, ready for a lab."""

import textwrap
from dataclasses import dataclass

import numpy as np
import pandas as pd

from empd_core.assay import choose_reference_genes
from empd_core.ranking import standardise
from panelplan.dataset import Dataset
from panelplan.genes import (
    are_human_symbols,
    are_named_by_shipped_chip,
    full_name,
    repeats_a_gene,
    split_symbols,
)
from panelplan.settings import Design
from panelplan.study.evaluation import RUNNERS_UP, Evaluation
from panelplan.wording import listed

_STAND_INS = 3
_LONGEST_NAME = 140  # in a label; no single gene's is longer
# Draws of nearly everyone agree with each other even on noise, so they say nothing of stability.
_LARGEST_SHARE_DRAWN = 2 / 3


@dataclass(frozen=True, eq=False)
class Panel:
    """The genes of one design, as tables with a row for each gene."""

    design: Design
    markers: pd.DataFrame  # best first; indexed by the dataset's columns, as the next is
    references: pd.DataFrame
    stand_ins: pd.DataFrame
    frequency_patients: int  # the discovery size that `selection_frequency` is for
    exploratory: bool = False  # the study has no evidence of signal, and every file says so


def gene_names(genes: pd.DataFrame) -> list[str]:
    """Symbols where known, and otherwise IDs."""
    if "symbol" not in genes:
        return genes.gene.tolist()
    return genes.symbol.where(genes.symbol != "", genes.gene).tolist()


def gene_labels(genes: pd.DataFrame, *, full: bool = False) -> list[str]:
    """As in "ABL1 (1636_g_at)". With `full`, the full name follows."""
    pairs = zip(gene_names(genes), genes.gene, strict=True)
    labels = [gene if name == gene else f"{_few_symbols(name)} ({gene})" for name, gene in pairs]
    if not full or "full_name" not in genes:
        return labels
    names = (textwrap.shorten(name, _LONGEST_NAME, placeholder=" ...") for name in genes.full_name)
    return [": ".join(filter(None, pair)) for pair in zip(labels, names, strict=True)]


def _few_symbols(text: str) -> str:
    """One probe may measure dozens of genes."""
    symbols = split_symbols(text)
    return listed(symbols, 3) if len(symbols) > 3 else text


def naming_notes(dataset: Dataset, panel: Panel) -> list[str]:
    """What a lab must know of the symbols before it orders by them."""
    if not dataset.symbols:
        return []
    notes = []
    if unnamed := panel.markers.gene[panel.markers.symbol == ""].tolist():
        notes.append(f"No symbol is known for {listed(unnamed)}.")
    if are_named_by_shipped_chip(dataset.genes, dataset.symbols):
        notes.append(
            "The symbols are from an old annotation of the HG-U95Av2 chip, and about 3 in 100 "
            "differ from a newer one. They should be checked before an assay is ordered."
        )
    return notes


def build_panel(
    dataset: Dataset, evaluation: Evaluation, design: Design, reference_genes: int
) -> Panel:
    candidates = evaluation.candidates
    chosen, spare = np.split(evaluation.ranking[: design.genes + RUNNERS_UP], [design.genes])
    values = candidates.values(dataset)
    symbols = np.array(dataset.symbols or [""] * len(dataset.genes), object)[candidates.columns]
    offered = np.argsort(-values.mean(axis=0), kind="stable")
    unfit = np.setdiff1d(np.arange(len(symbols)), _further_genes(symbols, chosen, offered))
    count = 0 if dataset.normalisers else reference_genes
    references = choose_reference_genes(values, dataset.y, count, exclude=unfit)
    described = describe_genes(dataset, candidates.columns[references]).drop(columns="direction")
    spare = _further_genes(symbols, np.r_[chosen, references], spare)

    sizes = evaluation.tradeoff.phase1_sizes
    limit = min(design.patients, _LARGEST_SHARE_DRAWN * min(dataset.patients_per_class()))
    drawn = int(sizes[sizes <= limit].max(initial=sizes.min()))
    markers = describe_genes(dataset, candidates.columns[chosen])
    markers.insert(markers.columns.get_loc("direction"), "rank", range(1, len(chosen) + 1))
    frequency = evaluation.tradeoff.selection_frequency(drawn, design.genes)
    markers["selection_frequency"] = frequency[chosen]
    if candidates.forced:  # they were neither ranked nor selected
        forced = np.isin(chosen, candidates.forced)
        markers["rank"] = np.where(forced, np.nan, np.cumsum(~forced))
        markers["selection_frequency"] = markers.selection_frequency.mask(forced)
        markers["forced"] = forced
    return Panel(
        design,
        markers,
        _normalisers(dataset).head(reference_genes) if dataset.normalisers else described,
        _stand_ins(dataset, candidates.columns[chosen], candidates.columns[spare]),
        drawn,
    )


def _further_genes(symbols: np.ndarray, taken: np.ndarray, offered: np.ndarray) -> np.ndarray:
    """Those offered that a lab can add to an assay: no gene twice, and by name if most have one."""
    offered = offered[~np.isin(offered, taken)]
    if np.mean(symbols != "") > 0.5:
        offered = offered[symbols[offered] != ""]
    return offered[~repeats_a_gene(symbols[np.r_[taken, offered]])[len(taken) :]]


def name_columns(dataset: Dataset, columns: np.ndarray) -> dict[str, list[str]]:
    """The first columns of a table of genes: the ID and, where known, the symbol and full name."""
    symbols = [dataset.symbols[column] for column in columns] if dataset.symbols else []
    return _names(dataset, [dataset.genes[column] for column in columns], symbols)


def _normalisers(dataset: Dataset) -> pd.DataFrame:
    """They are no columns of the dataset, so their index is -1."""
    genes = dataset.normalisers
    return pd.DataFrame(_names(dataset, [*genes], [*genes.values()]), index=[-1] * len(genes))


def _names(dataset: Dataset, genes: list[str], symbols: list[str]) -> dict[str, list[str]]:
    names = {"gene": genes}
    if dataset.symbols:
        names["symbol"] = symbols
        if are_human_symbols(dataset.symbols):
            names["full_name"] = [full_name(symbol) for symbol in symbols]
    return names


def describe_genes(dataset: Dataset, columns: np.ndarray) -> pd.DataFrame:
    values = dataset.X[:, columns]
    difference, spread = dataset.endpoint.effects(values)
    levels = np.sort(dataset.X.mean(axis=0))
    with np.errstate(divide="ignore", invalid="ignore"):
        effect_size = difference / spread
    described = {
        "direction": np.where(difference > 0, "up", "down"),
        "effect_size": effect_size,
        "log_fold_change": difference,
        "standard_deviation": spread,
        "expression_percentile": (100 * levels.searchsorted(values.mean(axis=0)) // len(levels)),
    }
    return pd.DataFrame(name_columns(dataset, columns) | described, index=columns)


def _stand_ins(dataset: Dataset, markers: np.ndarray, spare: np.ndarray) -> pd.DataFrame:
    """For each marker, the runners-up that follow it most closely across the samples."""
    scaled = standardise(dataset.X[:, np.r_[markers, spare]]).astype(float)
    correlation = scaled[:, : len(markers)].T @ scaled[:, len(markers) :] / len(scaled)
    closest = np.argsort(-np.abs(correlation), axis=1, kind="stable")[:, :_STAND_INS]
    rows, places = np.indices(closest.shape).reshape(2, -1)
    stand_ins = describe_genes(dataset, spare[closest.ravel()]).reset_index(drop=True)
    names = stand_ins.filter(["gene", "symbol", "full_name"]).add_prefix("stand_in_")
    return pd.DataFrame(
        {
            **name_columns(dataset, markers[rows]),
            "choice": places + 1,
            **names,
            "correlation": correlation[rows, closest.ravel()],
            "effect_size": stand_ins.effect_size,
        }
    )
