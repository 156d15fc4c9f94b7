"""The dataset as analysed, so that results keep their data whatever becomes of preprocessing."""

from typing import get_args

import numpy as np

from empd_core.endpoint import categorical
from panelplan.cohort import Cohort, Scale
from panelplan.dataset import Dataset
from panelplan.preprocessing import NORMALISATIONS, TRANSFORMS, Preprocessor, Recipe
from panelplan.preprocessing.envelope import Envelope
from panelplan.preprocessing.steps import Steps
from panelplan.storage.archive import Document
from panelplan.storage.section import Section


def store_dataset(dataset: Dataset) -> Document:
    return {
        "samples": dataset.samples,
        "genes": dataset.genes,
        "symbols": dataset.symbols,
        "values": dataset.X,
        "classes": dataset.classes,
        "class_of_sample": dataset.y,
        "patient_of_sample": dataset.groups,
        "batch_of_sample": dataset.batches,
        "patient_column": dataset.patient_column,
        "technical": dataset.technical,
        "normalisers": list(dataset.normalisers),
        "normaliser_symbols": list(dataset.normalisers.values()),
        "preprocessing": _store_preprocessor(dataset.preprocessor),
        "notes": dataset.notes,
        "cautions": dataset.cautions,
        "safeguards": dataset.safeguards,
        "digest": dataset.digest,
    }


def restore_dataset(stored: Section, cohort: Cohort) -> Dataset:
    genes, normalisers = stored.ids("genes", "genes"), stored.ids("normalisers", "normalisers")
    their_symbols = stored.values("normaliser_symbols", str, "normalisers")
    groups, batches = (
        stored.array(name, "samples", kinds="i") if stored.has(name) else None
        for name in ("patient_of_sample", "batch_of_sample")
    )
    return Dataset(
        samples=stored.ids("samples", "samples"),
        genes=genes,
        symbols=stored.values("symbols", str, "genes") if stored.has("symbols") else None,
        X=stored.array("values", "samples", "genes"),
        endpoint=categorical(
            names=stored.ids("classes", "classes"),
            y=stored.positions("class_of_sample", "samples", among="classes"),
        ),
        cohort=cohort,
        groups=groups,
        preprocessor=_restore_preprocessor(stored["preprocessing"], genes),
        notes=stored.values("notes", str),
        cautions=stored.values("cautions", str),
        safeguards=stored.values("safeguards", str),
        digest=stored.value("digest", str),
        batches=batches,
        patient_column=stored.optional("patient_column", str),
        technical=stored.optional("technical", str),
        normalisers=dict(zip(normalisers, their_symbols, strict=True)),
    )


def _store_preprocessor(preprocessor: Preprocessor) -> Document:
    steps, envelope, offsets = preprocessor.steps, preprocessor.envelope, preprocessor.batch_offsets
    return {
        "inputs": preprocessor.inputs,
        "scale": steps.scale,
        "scale_as_given": preprocessor.scale_as_given,
        "normalisation": steps.recipe.normalisation,
        "transform": steps.recipe.transform,
        "batch_column": steps.recipe.batch,
        "loading_genes": steps.recipe.references,
        "biological": steps.recipe.biological,
        "floor": steps.floor,
        "offset": steps.offset,
        "profile": steps.profile,
        "quantiles": steps.quantiles,
        "batches": list(offsets),
        "batch_offsets": np.reshape(list(offsets.values()), (-1, len(preprocessor.inputs))),
        "envelope": {
            "mean": envelope.mean,
            "sd": envelope.sd,
            "low": envelope.low,
            "high": envelope.high,
            "samples": envelope.n_samples,
            "narrowest_span": envelope.narrowest_span,
            "widest_span": envelope.widest_span,
            "largest_shift": envelope.largest_shift,
        },
    }


def _restore_preprocessor(stored: Section, genes: tuple[str, ...]) -> Preprocessor:
    batches, seen = stored.ids("batches", "batches"), stored["envelope"]
    offsets = stored.array("batch_offsets", "batches", "inputs")
    return Preprocessor(
        inputs=stored.ids("inputs", "inputs"),
        genes=genes,
        steps=Steps(
            scale=stored.choice("scale", get_args(Scale)),
            recipe=Recipe(
                normalisation=stored.choice("normalisation", NORMALISATIONS),
                transform=stored.choice("transform", TRANSFORMS),
                batch=stored.optional("batch_column", str),
                references=stored.values("loading_genes", str),
                biological=stored.value("biological", bool),
            ),
            floor=stored.optional("floor", float),
            offset=stored.value("offset", float),
            profile=stored.array("profile", "inputs"),
            quantiles=stored.array("quantiles", "quantiles"),
        ),
        envelope=Envelope(
            mean=seen.array("mean", "inputs"),
            sd=seen.array("sd", "inputs"),
            low=seen.array("low", "inputs"),
            high=seen.array("high", "inputs"),
            n_samples=seen.value("samples", int),
            narrowest_span=seen.value("narrowest_span", float),
            widest_span=seen.value("widest_span", float),
            largest_shift=seen.value("largest_shift", float),
        ),
        batch_offsets=dict(zip(batches, offsets, strict=True)),
        scale_as_given=stored.optional("scale_as_given", str),
    )
