"""Time to an event, several classes and covariates, beside lifelines and scikit-learn.

Name some checks to run only those, such as `agreement speed`.
"""

import sys
import time
from collections.abc import Callable
from functools import cache
from itertools import product
from typing import Any

import numpy as np
import pandas as pd
from lifelines import CoxPHFitter, KaplanMeierFitter
from lifelines.utils import concordance_index
from sklearn.discriminant_analysis import LinearDiscriminantAnalysis
from sklearn.feature_selection import SelectKBest, f_classif
from sklearn.pipeline import make_pipeline
from sklearn.svm import SVC

from benchmarks.cohorts import cohorts_folder, load_dataset
from empd_core import Survival, signal_test, tradeoff
from empd_core.ranking import standardise
from empd_core.survival.cox import PENALTY_A_GENE

PAPER: dict[str, Any] = {"statistic": "t", "classifier": None}
DEFAULT: dict[str, Any] = {"statistic": "moderated", "classifier": "linear"}
METHODS = {"t": PAPER, "moderated": DEFAULT}
_NULL_STUDIES, _NULL_TRADEOFFS = 1000, 200


@cache
def followed(name: str) -> tuple[np.ndarray, Survival]:
    """A cohort whose first two columns are the time and the event."""
    folder = cohorts_folder() / name
    sheet = pd.read_csv(folder / "samples.csv", index_col=0).iloc[:, :2].dropna()
    X = pd.read_csv(folder / "expression.csv.gz", index_col=0)[sheet.index].T.to_numpy()
    return X, Survival(sheet.iloc[:, 0], sheet.iloc[:, 1].isin([1, "deceased"]))


@cache
def subtypes(name: str) -> tuple[np.ndarray, np.ndarray]:
    khan = ("class", "BL", "EWS", "NB", "RMS")
    dataset = load_dataset(name, *(khan if name == "khan" else ["subtype"]))
    return dataset.X, np.array(dataset.classes)[dataset.y]


def lifelines_fit(Z: np.ndarray, outcome: Survival, penalty: float, **options: Any) -> CoxPHFitter:
    """lifelines takes its penalty by patient, and on columns that it has scaled."""
    table = pd.DataFrame(Z).assign(time=outcome.time, event=outcome.event)
    model = CoxPHFitter(penalizer=penalty / len(Z) / Z.var(axis=0, ddof=1))
    return model.fit(table, "time", "event", **options)


def lifelines_score(gene: np.ndarray, outcome: Survival) -> float:
    """|score| / sqrt(information) at a weight of 0. No public method of lifelines gives it."""
    from lifelines.fitters.coxph_fitter import SemiParametricPHFitter

    order = np.lexsort((outcome.event, outcome.time))
    columns = (outcome.time[order], outcome.event[order], np.ones(len(order)))
    hessian, gradient, _ = SemiParametricPHFitter()._get_efron_values_single(
        pd.DataFrame(gene[order]), *map(pd.Series, columns), None, np.zeros(1)
    )
    return abs(gradient.item()) / np.sqrt(-hessian.item())


def cox_scores(X: np.ndarray, outcome: Survival) -> np.ndarray:
    members = np.argsort(outcome.strata != [[0], [1]], kind="stable")
    ranker: Any = outcome.ranker(X, standardise(X), "t", ())
    scores, spreads = ranker.effects(members, np.array([outcome.sizes()]))
    return (scores / spreads).ravel()


def gaps_to_lifelines(X: np.ndarray, outcome: Survival) -> dict[str, float]:
    """The largest difference in each figure, with all the columns of `X` as a panel."""
    Z, times, events = standardise(X).astype(float), outcome.time, outcome.event
    penalty, horizon = PENALTY_A_GENE * Z.shape[1], float(np.median(times))
    ours = outcome.fit(Z)
    theirs = lifelines_fit(Z, outcome, penalty, fit_options={"precision": 1e-9})
    their_risks = 1 - theirs.predict_survival_function(pd.DataFrame(Z)).loc[:horizon].iloc[-1]
    scores = ours.scores(Z).round(1)  # so that some are tied
    curve, their_curve = outcome.kaplan_meier(), KaplanMeierFitter().fit(times, events)
    gaps = {
        "Cox scores": cox_scores(X, outcome) - [lifelines_score(gene, outcome) for gene in Z.T],
        "coefficients": ours.weights - theirs.params_,
        "risk": ours.risk(Z, horizon) - their_risks,
        "C": outcome.concordance(scores) - concordance_index(times, -scores, events),
        "Kaplan-Meier": curve.survival - their_curve.predict(curve.times),
        "at risk": curve.at_risk - their_curve.event_table.at_risk[curve.times],
    }
    return {name: float(np.abs(np.asarray(gap)).max()) for name, gap in gaps.items()}


def agreement() -> None:
    print("Largest difference from lifelines, with 30 genes")
    for name in ("rosenwald", "sorlie", "bullinger"):
        X, outcome = followed(name)
        ties = len(X) - len(set(outcome.time))
        gaps = gaps_to_lifelines(X[:, :30], outcome)
        figures = ", ".join(f"{what} {gap:.0e}" for what, gap in gaps.items())
        print(f"  {name} ({ties} ties, shortest time {outcome.time.min():g}): {figures}")


def survival() -> None:
    print("Harrell's C with 10 genes chosen on 24, 48 and all patients, then with 50 genes")
    for name in ("rosenwald", "sorlie", "mantle", "tcga_ov_mirna"):
        X, outcome = followed(name)
        for label, method in METHODS.items():
            grid = {"phase1_sizes": [24, 48], "panel_sizes": [10, 50], "repeats": 200}
            result = tradeoff(X, outcome, **grid, **method)
            print(f"  {name}, {label}:", np.c_[result.median.T, result.reference].ravel().round(3))
        test = signal_test(X, outcome)
        print(f"  {name}: the signal test gives p = {test.p_value:.3f}; a design needs {test.bar}")


def classes() -> None:
    print("Each class's sensitivity with 30 genes, on the same folds")
    for name in ("khan", "yeoh"):
        X, y = subtypes(name)
        names, Z = np.unique(y), standardise(X)
        prior = np.full(len(names), 1 / len(names))
        rivals = {
            "F test and SVC": SVC(class_weight="balanced"),
            "F test and LDA": LinearDiscriminantAnalysis("lsqr", "auto", prior),
        }
        rows = {}
        for label, method in METHODS.items():
            result = tradeoff(X, y, panel_sizes=[30], repeats=10, **method)
            size = result.phase1_sizes[-1]
            rows[f"{label}, on {size} a class"] = result.sensitivity[:, -1, 0].mean(axis=1)
            print(f"  {name}, {label}, on all: balanced accuracy {result.reference.item():.3f}")
        for label, classifier in rivals.items():
            model, calls = make_pipeline(SelectKBest(k=30), classifier), np.tile(y, (10, 1))
            for draw, fold in product(range(10), range(result.record.n_folds)):
                test = result.folds[draw] == fold
                calls[draw, test] = model.fit(Z[~test], y[~test]).predict(Z[test])
            rows[f"{label}, on all"] = np.array([(calls == y)[:, y == c].mean() for c in names])
        table = pd.DataFrame(rows, names).T
        print(table.assign(mean=table.mean(axis=1)).round(2).to_string())


def outcome_of(kind: str, risk: np.ndarray, rng: np.random.Generator) -> Any:
    """One that depends on `risk` alone."""
    if kind == "survival":
        event, censoring = rng.exponential(np.exp(-risk)), rng.exponential(2, len(risk))
        return Survival(np.minimum(event, censoring).round(2), event < censoring)
    order = (risk + rng.logistic(size=len(risk))).argsort().argsort()
    return order * {"two classes": 2, "three classes": 3}[kind] // len(risk)


def echoes(kind: str, seed: int, n: int = 90, n_genes: int = 200) -> tuple[np.ndarray, Any, Any]:
    """Genes that follow age and stage in several ways, and an outcome that follows only those."""
    rng = np.random.default_rng(seed)
    age, stage = rng.normal(size=n), rng.integers(0, 3, n)
    X = rng.normal(size=(n, n_genes))
    X[:, :40] += np.repeat(np.c_[age, age > 0, np.exp(age / 2), stage == 1], 10, axis=1) * 1.5
    X[:, 40] = age
    known = np.where(rng.random(n) < 0.1, np.nan, 60 + 10 * age)
    clinical = pd.DataFrame({"age": known, "stage": np.array(["I", "II", "III"])[stage]})
    return X, outcome_of(kind, 1.2 * age + (stage == 1), rng), clinical


def _shuffled(name: str, seed: int) -> tuple[np.ndarray, Any, None]:
    X, y = followed(name) if name == "mantle" else subtypes(name)
    rng = np.random.default_rng(seed)
    rows = rng.permutation(len(X))
    return X[:, :500], y.subset(rows) if isinstance(y, Survival) else y[rows], None


def nulls() -> None:
    print(f"Without signal: {_NULL_STUDIES} signal tests and {_NULL_TRADEOFFS} trade-offs each")
    studies: dict[str, Callable[[int], tuple[np.ndarray, Any, Any]]] = {
        f"{name}, shuffled": lambda seed, name=name: _shuffled(name, seed)
        for name in ("mantle", "khan")
    }
    for kind in ("two classes", "three classes", "survival"):
        studies[f"{kind}, genes echo covariates"] = lambda seed, kind=kind: echoes(kind, seed)
    for name, study in studies.items():
        found, runs = [], []
        for seed in range(_NULL_STUDIES):
            X, y, clinical = study(seed)
            given = {"covariates": clinical, "random_state": seed, "n_jobs": 1}
            found.append(signal_test(X, y, permutations=99, **given).found)
            if seed < _NULL_TRADEOFFS:
                grid = {"phase1_sizes": [8], "panel_sizes": [3, 30], "repeats": 1, "n_folds": 10}
                runs.append(tradeoff(X, y, **grid, **given, **DEFAULT))
        level = np.mean([run.baseline or run.record.chance for run in runs])
        figures = np.mean([np.r_[run.median[0], run.reference] for run in runs], axis=0).round(3)
        print(f"  {name}: fires in {np.mean(found):.1%}; without genes {level:.3f}, with {figures}")


def _seconds(work: Callable[[], Any]) -> tuple[float, float, Any]:
    """By the clock, and of CPU."""
    clock, cpu = time.perf_counter(), time.process_time()
    result = work()
    return time.perf_counter() - clock, time.process_time() - cpu, result


def speed() -> None:
    print("The default grid, against a loop's CPU time, which is scaled up from one fold")
    for name, label in (("rosenwald", "moderated"), ("yeoh", "moderated"), ("yeoh", "t")):
        X, y = followed(name) if name == "rosenwald" else subtypes(name)
        tradeoff(X, y, repeats=1, **METHODS[label])  # compiles
        clock, cpu, result = _seconds(lambda X=X, y=y, m=METHODS[label]: tradeoff(X, y, **m))
        Z, train = standardise(X).astype(float), result.folds[0] != 0
        panels = [Z[:, result.panels[-1, 0, :m]] for m in result.panel_sizes]
        loop = _seconds(lambda y=y, t=train, p=panels, k=label: _fit_each(p, y, t, k))[1]
        if name == "yeoh":  # lifelines cannot rank genes, so that loop gets its ranking for nothing
            rows = np.flatnonzero(train)[::5]
            loop += _seconds(lambda Z=Z, y=y, rows=rows: f_classif(Z[rows], y[rows]))[1]
        record = result.record
        loop *= record.repeats * record.n_folds * (len(result.phase1_sizes) + 1)
        print(
            f"  {name}, {label}, {record.repeats} repeats: {clock:.1f} s, {cpu:.1f} s of CPU. The "
            f"loop takes {loop:.0f} s: {loop / clock:.0f}x, and {loop / cpu:.0f}x the CPU"
        )


def _fit_each(panels: list[np.ndarray], y: Any, train: np.ndarray, method: str) -> None:
    for Z in panels:
        if isinstance(y, Survival):
            model = lifelines_fit(Z[train], y.subset(train), PENALTY_A_GENE * Z.shape[1])
            model.predict_log_partial_hazard(pd.DataFrame(Z[~train]))
        else:
            linear = LinearDiscriminantAnalysis("lsqr", 0.5)
            classifier = SVC(class_weight="balanced") if method == "t" else linear
            classifier.fit(Z[train], y[train]).predict(Z[~train])


if __name__ == "__main__":
    for check in (agreement, survival, classes, nulls, speed):
        if check.__name__ in sys.argv[1:] or not sys.argv[1:]:
            check()
