"""The printed model, worked through as a reader with a calculator would."""

import io
import re
from dataclasses import replace

import numpy as np
import pandas as pd
import pytest

from panelplan.classification import lock_study, train_final
from panelplan.classification.weights import weights_of
from panelplan.dataset import prepare
from panelplan.report.document import Table
from panelplan.report.model import model_section
from panelplan.settings import Recipe
from tests.classification.planted import assayed, cohort_of, for_use, planned, simulate

NUMBER = r"(-?\d+(?:\.\d+)?(?:e[+-]\d+)?)"


@pytest.fixture(scope="module")
def study():
    return for_use(planned(prepare(cohort_of(*simulate(20, seed=1)))), sensitivity=0.9)


def by_hand(text, x):
    """Scores and calls from the file's words and table alone."""
    steps, _, rows = text.split("\n\n")
    table = pd.read_csv(io.StringIO(rows), sep="\t", index_col="Gene")
    for step in steps.splitlines():
        if "minus its Ct" in step:
            x = -x
        elif found := re.search(rf"out (\S+) less its usual level \((.*)\).* than {NUMBER}", step):
            usual = pd.Series(dict(map(str.split, found[2].split("; ")))).astype(float)
            is_logged = found[1] == "x"
            ratios = (x if is_logged else np.log2(x))[usual.index] - usual
            is_sound = ratios.sub(ratios.median(axis=1), axis=0).abs() <= float(found[3])
            mean = ratios[is_sound].mean(axis=1)
            x = x.sub(mean, axis=0) if is_logged else x.div(2**mean, axis=0)
        elif found := re.search(rf"by log2\(x \+ {NUMBER}", step):
            x = np.log2(x + float(found[1]))
        elif found := re.search(rf"sqrt\(x² \+ {NUMBER}\)\) / 2", step):
            x = np.log2((x + np.sqrt(x**2 + float(found[1]))) / 2)
        elif found := re.search(rf"If z is above {NUMBER}", step):
            z = ((x[table.index] - table.Centre) / table.Scale).clip(-int(found[1]), int(found[1]))
        elif found := re.search(rf"over the genes, and add {NUMBER}", step):
            scores = z @ table.Weight + float(found[1])
    case, threshold, control = re.search(
        rf"(\w+) if .* {NUMBER}, and otherwise (\w+)", step
    ).groups()
    return scores.to_numpy(), np.where(scores > float(threshold), case, control)


def assert_same_by_hand(model, cohort):
    scores, calls = by_hand(weights_of(model).to_text().decode(), cohort.values)
    predicted = model.predict(cohort)
    called = (predicted.reason == "") & (predicted.genes_missing == 0)
    assert called.mean() > 0.8 and len(set(calls)) == 2
    np.testing.assert_allclose(scores[called], predicted.score[called], atol=0.002)
    assert (calls == predicted.call)[called].all()


def test_the_pilots_model_can_be_worked_by_hand(study):
    assert_same_by_hand(lock_study(study), cohort_of(*simulate(30, seed=2)))


@pytest.mark.parametrize("transform", ["arcsinh", "log2"])
def test_so_can_one_of_intensities(transform):
    pilot, new = (
        cohort_of(2**values, labels, "linear")
        for values, labels in (simulate(20, seed=1), simulate(30, seed=2))
    )
    dataset = prepare(pilot, recipe=Recipe(normalisation="none", transform=transform))
    assert_same_by_hand(lock_study(planned(dataset)), new)


@pytest.mark.parametrize("scale", ["ct", "counts"])
def test_so_can_the_final_model_from_the_assays_own_numbers(study, scale):
    training, new = (
        cohort_of(assayed(study, values, scale=scale), labels, scale)
        for values, labels in (simulate(20, seed=3, prefix="B"), simulate(30, seed=4, prefix="C"))
    )
    final = train_final(study, training)
    assert final.files()["final_weights.txt"] == weights_of(final.model).to_text()
    assert_same_by_hand(final.model, new)
    out_of_line = study.panel.references.symbol.iloc[0]
    new.values.loc[new.values.index[:6], out_of_line] *= {"ct": 1.2, "counts": 30}[scale]
    assert (final.model.predict(new).reason[:6] == "").all()
    assert_same_by_hand(final.model, new)


def test_a_genes_name_stays_one_cell_of_text(study):
    model = replace(lock_study(study), symbols=("=1+1", "A\tB\nC", *"CDEFGH"))
    rows = weights_of(model).to_text().decode().splitlines()[-8:]
    assert [row.split("\t")[1] for row in rows[:2]] == ["'=1+1", "A B C"]


def test_one_wild_value_adds_no_more_than_two_standard_deviations_do(study):
    learner = lock_study(study).learner
    samples = np.tile(learner.centre, (3, 1))
    samples[:, 0] += np.array([0, 2, 1e6]) * learner.scale[0]
    usual, high, wild = learner.scores(samples)[:, 1]
    assert wild == pytest.approx(high) and high - usual == pytest.approx(2 * learner.weights[0])


def test_the_report_prints_the_table_of_a_linear_model_only(study):
    rows = [block.rows for block in model_section(study) if isinstance(block, Table)]
    assert rows[1] == weights_of(lock_study(study)).table.to_numpy().tolist()
    assert [row[0] for row in rows[1]] == study.panel.markers.gene.tolist()
    other = planned(study.dataset, classifier="svm")
    assert weights_of(lock_study(other)) is None
    assert sum(isinstance(block, Table) for block in model_section(other)) == 1
