"""What every learner must do. A new one is checked as soon as it is in the registry."""

import json
from dataclasses import fields

import numpy as np
import pytest
from pydantic import TypeAdapter

from empd_core import rank_genes, tradeoff
from empd_core.folds import draw_repeat, repeat_generator
from empd_core.patients import Patients
from panelplan.learners import LEARNERS, Fitted
from panelplan.settings import Method

pytestmark = pytest.mark.parametrize("learner", LEARNERS.values(), ids=LEARNERS)


def planted(sizes, effect, seed=0):
    y = np.repeat([0, 1], sizes)
    X = np.random.default_rng(seed).normal(np.linspace(6, 10, 6), 1, (len(y), 6))
    X[:, :3] += effect * np.outer(y, [1, -1, 1])
    return X, y


def test_it_can_be_chosen_and_described(learner):
    assert LEARNERS[Method(classifier=learner.name).classifier] is learner
    assert learner.title[0].isupper()
    assert learner.description.startswith(("a ", "an ")) and not learner.description.endswith(".")


def test_it_finds_a_rare_class(learner):
    fitted, (X, y) = learner.fit(*planted((60, 12), 1.6)), planted((200, 200), 1.6, seed=1)
    scores = fitted.scores(X)
    assert scores.shape == (400, 2)
    assert all(np.mean(scores[y == each].argmax(axis=1) == each) > 0.7 for each in (0, 1))


def test_a_score_depends_on_no_other_sample_and_nothing_is_changed(learner):
    X, y = planted((10, 10), 1)
    X.flags.writeable = y.flags.writeable = False
    fitted = learner.fit(X, y)
    np.testing.assert_allclose(fitted.scores(X[7:8]), fitted.scores(X)[7:8])
    np.testing.assert_array_equal(learner.fit(X, y).scores(X), fitted.scores(X))
    with pytest.raises(AttributeError):
        setattr(fitted, fields(fitted)[0].name, None)


def test_a_constant_gene_does_no_harm(learner):
    X, y = planted((10, 10), 3)
    X[:, -1] = 5
    assert (learner.fit(X, y).scores(X).argmax(axis=1) == y).all()


def test_its_frozen_form_survives_json(learner):
    X, y = planted((10, 10), 1)
    fitted, declared = learner.fit(X, y), TypeAdapter(Fitted)
    restored = declared.validate_python(json.loads(declared.dump_json(fitted)))
    assert type(restored) is learner
    np.testing.assert_array_equal(restored.scores(X), fitted.scores(X))


def test_the_engine_measures_the_classifier_that_is_locked(learner):
    X, y = planted((40, 30), 0.8)
    grid = {"phase1_sizes": [5], "panel_sizes": [3], "repeats": 1, "n_folds": 10}
    measured = tradeoff(X, y, **grid, **learner.engine_options()).reference[0]

    options = {"protocol": "study", "sizes": np.array([5]), "n_folds": 10, "reference": True}
    repeat = draw_repeat(Patients.of(y), repeat_generator(0, 0), **options)
    calls = np.full(len(y), -1)
    for train, test in zip(repeat.weights > 0, repeat.test, strict=True):
        genes = X[:, rank_genes(X[train], y[train], top=3)]
        calls[test] = learner.fit(genes[train], y[train]).scores(genes[test]).argmax(axis=1)
    by_hand = np.mean([np.mean(calls[y == each] == each) for each in (0, 1)])
    # The engine standardises once, without the labels, so a borderline sample may differ.
    assert measured == pytest.approx(by_hand, abs=0.02)
    assert 0.6 < measured < 0.95
