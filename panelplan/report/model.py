"""The specification of the model that `lock_study` makes."""

from panelplan.classification import LockedModel, lock_study
from panelplan.classification.summary import describe_threshold, share
from panelplan.classification.weights import LIMITS, weights_of
from panelplan.report.document import Block, Bullets, Heading, Paragraph, facts, table
from panelplan.report.methods import describe_classifier, describe_pilot, describe_ranking
from panelplan.study import Study
from panelplan.wording import counted


def model_section(study: Study) -> list[Block]:
    if study.design is None or not study.has_signal:
        return []
    model = lock_study(study)
    values = {
        "Predictors": f"The panel's {counted(study.design.genes, 'marker')}, ranked "
        f"{describe_ranking(study)}, as continuous values on a log-like scale.",
        "Classifier": f"It is {describe_classifier(study)}.",
        "Training data": f"{describe_pilot(study)}.",
        "Output": "A score, a call, and the probability of being a case at a prevalence of "
        f"{share(model.priors[-1])}. The probability is calibrated on held-out patients, in folds "
        "that each chose their own genes.",
        "Threshold": describe_threshold(model),
        "No call": "A sample that is unlike the training samples, or whose call hangs on a failed "
        "marker, gets no call and a reason. The limits are fixed with the model.",
        "Full model": "model.json holds the genes, the preprocessing and every parameter. "
        "The command panelplan predict applies it to new samples.",
    }
    caption = "It holds for the pilot's platform. The final model is trained in the panel stage."
    specification = facts("The locked model", ("Part", "Specification"), values, caption)
    return [Heading("Model specification"), specification, *_formula(model)]


def _formula(model: LockedModel) -> list[Block]:
    weights = weights_of(model)
    if weights is None:
        return []
    caption = (
        "The centre and the scale are the gene's mean and standard deviation in the training "
        "samples. On average the training controls score -1, and the training cases +1."
    )
    names = len(weights.table.filter(["Gene", "Symbol"]).columns)
    return [
        Heading("Scoring a sample by hand", 2),
        Bullets(weights.steps),
        Paragraph(LIMITS, "note"),
        table("The model's weights", weights.table, caption, text_columns=names),
    ]
