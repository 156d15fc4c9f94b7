"""What was measured, draw by draw, and the panel that was handed over."""

from typing import get_args

import numpy as np
import pandas as pd

from empd_core import SignalTest, Tradeoff
from empd_core.assay import SimulatedAssay
from empd_core.folds import Protocol
from empd_core.record import Record
from empd_core.signal import SignalStatistic
from panelplan.settings import STATISTIC_NAMES, Method
from panelplan.storage.archive import Document
from panelplan.storage.section import Section
from panelplan.storage.settings import restore_design, store_design
from panelplan.study.candidates import Candidates
from panelplan.study.evaluation import Evaluation
from panelplan.study.panel import Panel

_DRAWS = ("phase1 sizes", "panel sizes", "repeats")


def store_measured(measured: Evaluation) -> Document:
    tradeoff = measured.tradeoff
    return {
        "candidates": measured.candidates.columns,
        "forced": np.array(measured.candidates.forced, np.int64),
        "notes": measured.candidates.notes,
        "ranking": measured.ranking,
        "phase1_sizes": tradeoff.phase1_sizes,
        "panel_sizes": tradeoff.panel_sizes,
        "sensitivity": tradeoff.sensitivity,
        "specificity": tradeoff.specificity,
        "auc": tradeoff.auc,
        "reference": tradeoff.reference,
        "panels": tradeoff.panels,
        "signal": store_signal(measured.signal),
        "record": store_record(tradeoff.record),
        "assay": measured.assay and vars(measured.assay),
    }


def restore_measured(stored: Section, digest: str, method: Method) -> Evaluation:
    candidates = Candidates(
        columns=stored.positions("candidates", "candidates", among="genes"),
        forced=tuple(stored.positions("forced", "forced", among="candidates").tolist()),
        notes=stored.values("notes", str),
    )
    tradeoff = Tradeoff(
        phase1_sizes=stored.array("phase1_sizes", "phase1 sizes", kinds="i"),
        panel_sizes=stored.array("panel_sizes", "panel sizes", kinds="i"),
        sensitivity=stored.array("sensitivity", *_DRAWS),
        specificity=stored.array("specificity", *_DRAWS),
        auc=stored.array("auc", *_DRAWS),
        reference=stored.array("reference", "panel sizes"),
        panels=stored.positions("panels", "phase1 sizes", "repeats", "places", among="candidates"),
        record=restore_record(stored["record"]),
    )
    return Evaluation(
        digest=digest,
        method=method,
        assay=_restore_assay(stored["assay"]) if stored.has("assay") else None,
        candidates=candidates,
        tradeoff=tradeoff,
        signal=restore_signal(stored["signal"], "permutations"),
        ranking=stored.positions("ranking", "ranks", among="candidates"),
    )


def _restore_assay(stored: Section) -> SimulatedAssay:
    return SimulatedAssay(
        phase1_sizes=stored.array("phase1_sizes", "assay phase1 sizes", kinds="i"),
        panel_sizes=stored.array("panel_sizes", "assay panel sizes", kinds="i"),
        accuracy=stored.array("accuracy", "ways", "assay phase1 sizes", "assay panel sizes"),
        reference_genes=stored.value("reference_genes", int),
        offset=stored.value("offset", float),
        noise=stored.value("noise", float),
    )


def store_signal(signal: SignalTest) -> Document:
    return {
        "p_value": signal.p_value,
        "separation": signal.separation,
        "shuffled": signal.shuffled,
        "seed": signal.seed,
        "statistic": signal.statistic,
    }


def restore_signal(stored: Section, axis: str) -> SignalTest:
    return SignalTest(
        p_value=stored.value("p_value", float),
        separation=stored.value("separation", float),
        shuffled=stored.array("shuffled", axis),
        statistic=stored.choice("statistic", get_args(SignalStatistic)),
        seed=stored.value("seed", int),
    )


def store_record(record: Record) -> Document:
    return {
        "protocol": record.protocol,
        "statistic": record.statistic,
        "classifier": record.classifier,
        "controls": record.patients[0],
        "cases": record.patients[1],
        "genes": record.n_genes,
        "folds": record.n_folds,
        "repeats": record.repeats,
        "seed": record.seed,
        "digest": record.digest,
        "versions": dict(record.versions),
    }


def restore_record(stored: Section) -> Record:
    versions = stored["versions"]
    return Record(
        protocol=stored.choice("protocol", get_args(Protocol)),
        statistic=stored.choice("statistic", STATISTIC_NAMES),
        classifier=stored.value("classifier", str),
        patients=(stored.value("controls", int), stored.value("cases", int)),
        n_genes=stored.value("genes", int),
        n_folds=stored.value("folds", int),
        repeats=stored.value("repeats", int),
        seed=stored.value("seed", int),
        digest=stored.value("digest", str),
        versions=tuple((name, versions.value(name, str)) for name in versions),
    )


def store_panel(panel: Panel) -> Document:
    return {
        "design": store_design(panel.design),
        "frequency_patients": panel.frequency_patients,
        "marker_positions": panel.markers.index.to_numpy(),
        "reference_positions": panel.references.index.to_numpy(),
        "markers": _store_table(panel.markers),
        "references": _store_table(panel.references),
        "stand_ins": _store_table(panel.stand_ins),
    }


def restore_panel(stored: Section) -> Panel:
    markers = stored.positions("marker_positions", "markers", among="genes")
    references = stored.array("reference_positions", "references", kinds="i")
    return Panel(
        design=restore_design(stored["design"]),
        markers=_restore_table(stored["markers"], "markers").set_axis(markers),
        references=_restore_table(stored["references"], "references").set_axis(references),
        stand_ins=_restore_table(stored["stand_ins"], "stand-ins"),
        frequency_patients=stored.value("frequency_patients", int),
    )


def _store_table(table: pd.DataFrame) -> Document:
    """Text goes in lists, and numbers in arrays, which keep NaN and infinity."""
    return {
        str(name): column.to_numpy() if pd.api.types.is_numeric_dtype(column) else column.tolist()
        for name, column in table.items()
    }


def _restore_table(stored: Section, rows: str) -> pd.DataFrame:
    return pd.DataFrame(
        {
            name: pd.Series(stored.values(name, str, rows), dtype=str)
            if isinstance(content, list)
            else stored.array(name, rows, kinds="bif")
            for name, content in stored.fields.items()
        }
    )
