"""The methods of a run, in words for a protocol. Every setting is read from the run's record."""

from empd_core.signal import SIGNIFICANCE, TOP_GENES
from panelplan import __version__
from panelplan.advice import advise, exact_percent
from panelplan.cohort import Cohort
from panelplan.learners import LEARNERS
from panelplan.study import PlannedStudy, Study
from panelplan.study.assumed import AssumedStudy
from panelplan.wording import SCALE_NAMES, counted, listed

_RANKINGS = {
    "moderated": "by a moderated t statistic (the absolute difference of the class means, divided "
    "by the gene's pooled standard deviation plus the mean of those of all genes; after Tusher et "
    "al. 2001)",
    "t": "by the absolute two-sample t statistic",
    "wilcoxon": "by Wilcoxon's rank-sum statistic",
    # Only in studies saved in format versions 1 and 2.
    "nonredundant": "by the absolute two-sample t statistic, with the best 192 reordered to "
    "penalise correlation with genes already chosen",
}
_SIGNAL_STATISTICS = {
    "strongest genes": f"the sum of the {', '.join(map(str, TOP_GENES))} largest squared t "
    "statistics, each sum standardised by its permutation distribution and the four averaged. "
    "This was done with moderated variances, and with the leading principal components adjusted "
    "for, and the larger result was taken",
    "held-out scores": "the difference between the mean held-out scores of cases and controls, "
    "from a support vector machine on genes ranked by t inside each fold (Ojala and Garriga 2010)",
}
_PROGNOSIS = "taken as a prognosis, for which the model expects less of the same pilot."
_LEAST_RANGE = (
    " Neither the interval nor the assurance of a fixed target is surer than Wilson's (1927) score "
    "method allows for the study's own number of patients."
)
_EVERY_NAME = 1000


def methods(study: Study, cohort: Cohort) -> list[str]:
    """A paragraph each. `cohort` is the one that the study's dataset came from."""
    paragraphs = [_data(study, cohort), _resampling(study), _measures(study), _signal_test(study)]
    if not study.has_signal:
        return paragraphs
    paragraphs.append(_threshold(study))
    return [*paragraphs, _forecast(study), _sizing(study)] if study.forecast else paragraphs


def methods_of_assumptions(study: AssumedStudy) -> list[str]:
    return [*study.methods_text, _threshold(study), _sizing(study)]


def describe_classifier(study: Study) -> str:
    return LEARNERS[study.method.classifier].description


def describe_ranking(study: Study) -> str:
    return _RANKINGS[study.evaluation.tradeoff.record.statistic]


def describe_pilot(study: Study) -> str:
    return study.describe_size(study.uploaded, named=True)


def left_out_notes(cohort: Cohort) -> list[str]:
    return [note for note in cohort.notes if note.startswith("Left out on request")]


def describe_folds(study: Study) -> str:
    record = study.evaluation.tradeoff.record
    if record.protocol == "paper" and record.n_folds >= max(record.patients):
        return "leave-one-patient-out cross-validation"
    if study.dataset.batches is not None:
        return f"{record.n_folds}-fold cross-validation by batch"
    if record.n_folds < max(record.patients):
        return f"{record.n_folds}-fold cross-validation, stratified by class"
    return (
        f"cross-validation in {record.n_folds} folds, "
        "each holding out at most one patient of each class"
    )


def _data(study: Study, cohort: Cohort) -> str:
    dataset, record = study.dataset, study.evaluation.tradeoff.record
    sentences = [
        f"The study was planned with PanelPlan {__version__} by early marker panel determination "
        f"(Jaeger et al. 2005), from {counted(len(dataset.samples), 'pilot sample')} of "
        f"{describe_pilot(study)}, supplied as {SCALE_NAMES[cohort.scale]}.",
        "The steps of preparation were these.",
        *left_out_notes(cohort),
        *dataset.notes,
        f"Of {counted(len(dataset.genes), 'gene')} after preprocessing, {record.n_genes:,} were "
        "candidates for the panel.",
        *_gene_rules(study),
        "Normalisation and these rules treat every sample alike, whatever its class, and were "
        "applied once to all samples.",
    ]
    return " ".join(sentences)


def _gene_rules(study: Study) -> list[str]:
    rules, sentences = study.method.genes, []
    if rules.floor:
        sentences.append(
            "A candidate's 90th percentile across samples had to reach the "
            f"{rules.floor:g} quantile of all values."
        )
    if rules.one_probe_per_gene and study.dataset.symbols:
        sentences.append("Of several probes for one gene, the brightest was kept.")
    if rules.excluded:
        sentences.append(f"The planner ruled out {listed(rules.excluded, _EVERY_NAME)}.")
    if rules.forced:
        forced = listed(rules.forced, _EVERY_NAME)
        sentences.append(f"The planner forced {forced} into every panel, whatever the floor.")
    return sentences


def _resampling(study: Study) -> str:
    tradeoff = study.evaluation.tradeoff
    record = tradeoff.record
    if record.protocol == "study":
        balance = "All patients were kept, and each class had equal weight in training."
        draws = (
            "Each repeat made one draw, as a real study would; a drawn patient who was held out "
            "was replaced, and the genes were ranked again."
        )
    else:
        balance = f"As in the original method, each class had {record.patients[0]} patients"
        omitted = sum(study.dataset.patients_per_class()) - sum(record.patients)
        balance += f", after omitting {omitted} at random." if omitted else "."
        draws = "A new draw was made for every fold."
    return (
        f"Discovery sizes of {_sizes(tradeoff.phase1_sizes.tolist())} patients per group were "
        f"crossed with panels of {_sizes(tradeoff.panel_sizes.tolist())} genes. Each design was "
        f"evaluated by {describe_folds(study)}, with all samples of a patient on the same side. "
        f"{balance} To imitate discovery, patients were drawn at random from the training set, and "
        f"genes were ranked on them alone, {describe_ranking(study)}. {draws} To imitate the "
        "panel stage, "
        "a classifier was trained on the whole training set, using only the top genes, and "
        f"applied to the held-out patients. It was {describe_classifier(study)}.{_boundary(study)} "
        "No held-out "
        "patient took part in selecting genes (Ambroise and McLachlan 2002). There "
        f"{'was' if record.repeats == 1 else 'were'} {counted(record.repeats, 'repeat')}, "
        f"with random seed {record.seed}."
    )


def _boundary(study: Study) -> str:
    record = study.evaluation.tradeoff.record
    if study.method.classifier != "linear" or len(set(record.patients)) == 1:
        return ""
    return (
        " New patients score nearer the boundary than those who trained it, and more so in the "
        "smaller class. So the boundary was moved toward the larger class, by an amount that "
        "follows from the class sizes and the held-out scores of the other folds."
    )


def _measures(study: Study) -> str:
    return (
        "Accuracy is balanced accuracy, the mean of sensitivity and specificity, with each "
        "patient counting once; a design's accuracy is its median over the repeats. Relative "
        "accuracy divides this by the accuracy of a panel of the same size chosen on the whole "
        "training set. Assurance (O'Hagan et al. 2005) is the share of repeats that reach the "
        "target. A design meets "
        f"the target if it has an assurance of {100 * study.goal.assurance:g}% or more, and so "
        "does every larger discovery with that panel size."
        + (
            " Panel sizes that stay far below the best even when chosen on the whole training "
            "set do not count."
            if study.designs.target.is_relative
            else ""
        )
    )


def _signal_test(study: Study) -> str:
    signal, within = study.evaluation.signal, study.dataset.batches is not None
    return (
        "Before any design was recommended, the data were tested for signal by permutation. "
        f"The statistic was {_SIGNAL_STATISTICS[signal.statistic]}. "
        f"It was computed afresh for each of {len(signal.shuffled):,} permutations of the "
        f"patients' labels{' within batches' * within}, which gave p = {signal.p_value:.3f}; "
        f"a recommendation requires p ≤ {signal.bar:g}.{_looks(study)}"
    )


def _looks(study: Study) -> str:
    said = ""
    if study.evaluation.signal.bar < SIGNIFICANCE:
        said += (
            " That level allows for looking again as the pilot grows: three looks add up to about "
            f"{exact_percent(SIGNIFICANCE)}."
        )
    if advise(study).verdict == "profile_more":
        said += (
            " The chance of a verdict at the next look is a predictive power (Spiegelhalter et al. "
            "1986), from the evidence so far and a prior fitted to public cohorts."
        )
    return said


def _threshold(study: PlannedStudy) -> str:
    said = [
        "The locked model's threshold lies midway between the mean held-out scores of the cases "
        "and of the controls, so it weighs sensitivity and specificity alike."
    ]
    if point := study.target.point:
        held = study.endpoint.roles[point.held_class]
        said = [
            f"The threshold is set for a {point.rate} of {exact_percent(point.level)} in new "
            f"patients. It is the mean of two prediction bounds from the held-out scores of the "
            f"{held}s, a normal and a rank-based one, so it keeps a margin where they are few. "
            "Where the classes lie far apart, it moves on toward the midpoint between them."
        ]
        if isinstance(study, Study):
            said.append(
                "In cross-validation, each patient's threshold was chosen without that patient's "
                "fold."
            )
    if study.designs.basis == "measured":
        said.append(
            "The intervals of both rates are exact binomial ones (Clopper and Pearson 1934), on "
            "the number of patients, and that of the AUC is by Newcombe's score method."
        )
    else:
        said.append(
            "The rates, the AUC and the ROC curve follow from the balanced accuracy under a "
            "binormal model with equal variances, and the rates' intervals allow for the luck of "
            "the patients who set the threshold."
        )
        if study.target.is_clinical:
            said.append(
                "The assurance is the chance of a test that meets the target at the average "
                "threshold. It leaves that luck out, which raises one rate as it lowers the other."
            )
    return " ".join(said)


def _sizing(study: PlannedStudy) -> str:
    if not (study.finds_size and study.sizing):
        return ""
    sizes = study.sizing.sizes
    first, last = (study.describe_size(tuple(size)) for size in sizes[[0, -1]].tolist())
    return (
        f"To find the study's size, every design was evaluated in studies from {first} up to "
        f"{last}, and the smallest that would do was located by bisection."
    )


def _forecast(study: Study) -> str:
    forecast, method = study.forecast, study.method
    assert forecast is not None
    own = {
        "the forced genes": bool(method.genes.forced),
        "the choice of classifier": not LEARNERS[method.classifier].is_forecast_basis,
    }
    notes = ""
    if adjusted := " and ".join(name for name, applies in own.items() if applies):
        notes += (
            f" The curve was then adjusted by the difference that {adjusted} made in the pilot's "
            "cross-validation."
        )
    if method.protocol != "study":
        notes += " The forecast takes no account of the original method's folds."
    opening = (
        f"The planned study, of {study.describe_size(study.size)}, has not been run, so its "
        "accuracy and assurance were forecast, not measured. For each panel size, accuracy follows "
        "an S-shaped curve in the logarithm of the discovery size, which a model fitted beforehand "
        "to pilots drawn from public cohorts predicts from the pilot's cross-validated performance "
        "and its strongest gene effects."
    )
    if not forecast.is_old:  # format versions 1 and 2 had a simpler model
        opening += (
            " The curve is scaled by how much a study of that size lets the classifier learn, and "
            "unequal classes count by their harmonic mean. Only part of any excess of the pilot's "
            "own accuracy over the curve is credited, as the rest is its luck. A shortfall counts "
            "in full at the pilot's size, and fades as the study outgrows it. The question was "
            + ("taken as a diagnosis." if study.goal.question == "diagnosis" else _PROGNOSIS)
        )
        notes = _LEAST_RANGE + notes
    wider = ", and was widened because the data are someone else's" * study.goal.external
    return (
        f"{opening} The 80% interval comes from that model's errors{wider}. The forecast's "
        "assurance allows for those errors and for the luck of the one real discovery. Discoveries "
        f"of up to {forecast.phase1_sizes.max()} per group were considered.{notes}"
    )


def _sizes(sizes: list[int]) -> str:
    *first, last = map(str, sorted(sizes))
    return f"{', '.join(first)} and {last}" if first else last
