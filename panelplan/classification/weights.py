"""A linear model in print: a table of weights, and the steps from measurements to a call."""

from dataclasses import dataclass

import numpy as np
import pandas as pd

from panelplan.classification.model import LockedModel
from panelplan.exports import defused, list_bytes
from panelplan.learners.linear import Linear
from panelplan.preprocessing import Preprocessor
from panelplan.preprocessing.recipe import is_logged
from panelplan.preprocessing.steps import OUT_OF_LINE

_DECIMALS = 4  # of a score, and of a gene in units of its scale
_AS_READ = {
    "log": "its log value",
    "linear": "its intensity",
    "counts": "its count",
    "ct": "minus its Ct",
    "delta-ct": "minus its ΔCt",
    "minus-delta-ct": "its -ΔCt",
    "fold-change": "the log2 of its fold change",
}
LIMITS = (
    "This gives the score of panelplan predict, apart from rounding. It lacks that command's "
    "checks, which replace a failed value and give no call for a sample that is unlike the "
    "training samples."
)


@dataclass(frozen=True, eq=False)
class Weights:
    table: pd.DataFrame  # of text, with a row for each gene
    steps: list[str]

    def to_text(self) -> bytes:
        """The table's cells are parted by tabs, so that it can be pasted into a spreadsheet."""
        steps = (f"{number}. {step}" for number, step in enumerate(self.steps, start=1))
        cells = (self.table.columns, *self.table.to_numpy())
        rows = ("\t".join(" ".join(str(defused(cell)).split()) for cell in row) for row in cells)
        return list_bytes([*steps, "", LIMITS, "", *rows])


def weights_of(model: LockedModel) -> Weights | None:
    """None for a model that is not linear."""
    learner = model.learner
    if not isinstance(learner, Linear):
        return None
    decimals = max(0, _DECIMALS - 1 - int(np.floor(np.log10(learner.scale.min()))))
    table = {
        "Gene": model.genes,
        **({"Symbol": model.symbols} if any(model.symbols or ()) else {}),
        "Centre": [f"{centre:z.{decimals}f}" for centre in learner.centre],
        "Scale": [f"{scale:.{decimals}f}" for scale in learner.scale],
        "Weight": [f"{weight:z.{_DECIMALS}f}" for weight in learner.weights],
    }
    (control, case), clip = model.classes, f"{learner.clip:g}"
    steps = [
        *_preparation(model.preprocessor),
        f"Work out z = (x - centre) / scale. If z is above {clip}, use {clip}; if it is below "
        f"-{clip}, use -{clip}.",
        f"Multiply each z by its weight, sum over the genes, and add "
        f"{learner.intercept:z.{_DECIMALS}f}. That is the score.",
        f"Call the sample {case} if the score is above {model.threshold:z.{_DECIMALS}f}, and "
        f"otherwise {control}.",
    ]
    return Weights(pd.DataFrame(table), steps)


def weights_file(model: LockedModel, name: str) -> dict[str, bytes]:
    """The file under that name, or nothing for a model that is not linear."""
    weights = weights_of(model)
    return {name: weights.to_text()} if weights else {}


def _preparation(preprocessor: Preprocessor) -> list[str]:
    """What `Preprocessor.process` does to a sound sample, in words."""
    steps, recipe = preprocessor.steps, preprocessor.recipe
    lines = [f"For each gene, let x be {_AS_READ[preprocessor.scale_as_given or steps.scale]}."]
    is_normalised = recipe.normalisation != "none"
    if is_normalised:
        lines.append(_normalisation(preprocessor))
    if steps.floor is not None and (is_normalised or steps.scale == "ct"):
        lines.append(
            f"Let x be {steps.floor:g} if the gene was not detected, or if x was at most "
            f"{steps.floor:g} at any step so far."
        )
    if recipe.transform == "log2":
        lines.append(f"Replace x by log2(x + {steps.offset:g}), taking a negative x as 0.")
    if recipe.transform == "arcsinh":
        lines.append(f"Replace x by log2((x + sqrt(x² + {steps.offset**2:g})) / 2).")
    if recipe.batch is not None:
        lines.append(
            f"If the sample's {recipe.batch} is one of the training data's, subtract that batch's "
            "offset for the gene, which the model's JSON file holds."
        )
    return lines


def _normalisation(preprocessor: Preprocessor) -> str:
    steps = preprocessor.steps
    if preprocessor.recipe.normalisation == "quantile":
        return (
            "Normalise the sample's whole profile to the quantiles that the model's JSON file "
            "holds, and let x be the gene's result."
        )
    if steps.average != "mean":
        return (
            "Take the sample's loading out of x. That is the median ratio of its genes to the "
            "reference profile that the model's JSON file holds."
        )
    references = "; ".join(
        f"{gene} {level:z.{_DECIMALS}f}"
        for gene, level in zip(preprocessor.inputs, steps.profile, strict=True)
        if not np.isnan(level)
    )
    value, correction = (
        ("x", "subtract the mean of the rest from every gene's x")
        if is_logged(steps.scale)
        else ("log2(x)", "divide every gene's x by 2 to the power of the mean of the rest")
    )
    return (
        f"For each reference gene that was detected, work out {value} less its usual level "
        f"({references}). Leave out any result that is more than {OUT_OF_LINE} from their median, "
        f"unless all are. Then {correction}."
    )
