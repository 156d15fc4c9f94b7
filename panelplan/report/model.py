"""The specification of the model that `lock_study` makes."""

from panelplan.classification.locking import FOLDS
from panelplan.report.document import Block, Heading, facts
from panelplan.report.methods import describe_classifier, describe_pilot, describe_ranking
from panelplan.study import Study
from panelplan.wording import counted


def model_section(study: Study) -> list[Block]:
    if study.design is None or not study.has_signal:
        return []
    values = {
        "Predictors": f"The panel's {counted(study.design.genes, 'marker')}, ranked "
        f"{describe_ranking(study)}, as continuous values on a log-like scale.",
        "Classifier": f"It is {describe_classifier(study)}.",
        "Training data": f"{describe_pilot(study)}.",
        "Output": "The probability of being a case, if both classes are equally common. It is "
        f"calibrated on held-out patients in up to {FOLDS} folds, each of which "
        "chose its own genes.",
        "Threshold": "0.5, fixed in advance.",
        "No call": "A sample that is unlike the training samples, or whose call hangs on a failed "
        "marker, gets no call and a reason. The limits are fixed with the model.",
        "Full model": "model.json holds the genes, the preprocessing and every parameter. "
        "The command panelplan predict applies it to new samples.",
    }
    caption = "It holds for the pilot's platform. The final model is trained in the panel stage."
    specification = facts("The locked model", ("Part", "Specification"), values, caption)
    return [Heading("Model specification"), specification]
