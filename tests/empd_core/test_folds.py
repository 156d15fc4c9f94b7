import numpy as np
import pytest
from hypothesis import assume, given
from hypothesis import strategies as st

from empd_core import Binary, DesignError, study_folds
from empd_core.folds import draw_repeat
from empd_core.patients import Patients


@st.composite
def cohorts(draw):
    """Patients with one class or both, some with replicates."""
    rng = np.random.default_rng(draw(st.integers(0, 1000)))
    controls, cases, pairs = (draw(st.integers(0, 15)) for _ in range(3))
    assume(min(controls, cases) + pairs >= 4)
    patient = np.r_[np.arange(controls + cases + pairs), np.arange(pairs) + controls + cases]
    y = np.repeat([0, 1, 0, 1], [controls, cases, pairs, pairs])
    rows = rng.permutation(
        np.repeat(np.arange(len(y)), rng.integers(1, draw(st.integers(2, 4)), len(y)))
    )
    return Patients(y[rows], patient[rows])


@given(cohorts(), st.sampled_from(["study", "paper"]), st.integers(4, 20))
def test_no_patient_crosses_the_fold(patients, protocol, n_folds):
    n_folds = min(n_folds, patients.default_folds())
    if protocol == "paper" and n_folds % 2:
        n_folds = len(patients.in_class)
    size = patients.largest_draw(n_folds)
    rng = np.random.default_rng(0)
    repeat = draw_repeat(
        patients, rng, protocol=protocol, sizes=np.array([size]), n_folds=n_folds, reference=True
    )
    assert (repeat.test.sum(axis=0) == 1).all()
    for fold, (test, weights) in enumerate(zip(repeat.test, repeat.weights, strict=True)):
        train = np.flatnonzero(weights)
        assert not set(patients.patient[test]) & set(patients.patient[train])
        for label, members in enumerate(repeat.members[fold]):
            drawn, everyone = (members[:count] for count in repeat.counts[fold, :, label])
            assert len(set(patients.patient[drawn])) == size
            assert set(drawn) <= set(everyone) == set(train[patients.y[train] == label])


@given(cohorts())
def test_every_training_set_has_the_same_balance(patients):
    for train, _ in study_folds(patients.y, patients.patient):
        kept = [len(set(patients.patient[train][patients.y[train] == c])) for c in (0, 1)]
        assert kept == (patients.per_class - 1).tolist()


def test_a_study_repeat_has_one_draw_with_the_held_out_replaced():
    patients = Patients(np.arange(20) % 2, np.arange(20))
    repeat = draw_repeat(
        patients,
        np.random.default_rng(0),
        protocol="study",
        sizes=np.array([4]),
        n_folds=10,
        reference=False,
    )
    own = set(repeat.members[-1, :, :4].ravel())
    for test, members, first_own in zip(
        repeat.test, repeat.members, repeat.first_own, strict=False
    ):
        held_out = own & set(np.flatnonzero(test))
        assert own - set(members[:, :4].ravel()) == held_out
        assert first_own == (0 if held_out else 1)


@given(cohorts())
def test_shuffling_moves_whole_patients(patients):
    shuffled = Patients(
        Binary(patients.y).permutations(patients, np.random.default_rng(0), 1)[0], patients.patient
    )
    assert (shuffled.per_class == patients.per_class).all()
    assert (np.sort(shuffled.samples_in) == np.sort(patients.samples_in)).all()


def test_a_class_of_two_among_several_is_tested_and_trained_on():
    y = np.repeat(["a", "b", "c"], [9, 5, 2])
    folds = study_folds(y)
    assert sorted(np.concatenate([test for _, test in folds])) == list(range(16))
    assert all(
        np.unique(y[train], return_counts=True)[1].tolist() == [8, 4, 1] for train, _ in folds
    )
    with pytest.raises(DesignError, match="two or more patients"):
        study_folds(y[:-1])


@pytest.mark.parametrize("seed", range(20))
def test_small_batches_stay_whole_and_large_ones_balanced(seed):
    rng = np.random.default_rng(seed)
    y, batch = rng.permutation(np.arange(60) % 2), rng.integers(0, 14, 60)
    batch[: 32 * (seed % 2)] = 99
    patients = Patients.of(y, None, batch)
    n_folds = patients.default_folds()
    train, test = patients.split(rng.permutation(60), n_folds)
    assert (test.sum(axis=0) == 1).all() and not (train & test).any()
    for trained, tested in zip(train, test, strict=True):
        assert set(batch[trained]) & set(batch[tested]) <= {99}
        assert np.bincount(y[trained]).min() >= patients.largest_draw(n_folds)
    assert np.ptp([np.bincount(y[t & (batch == 99)], minlength=2) for t in train], 0).max() == 0

    mixed = [b for b in set(batch) if len(set(y[batch == b])) == 2]
    for labels in Binary(y).permutations(patients, rng, 5):
        assert (labels != y).any()
        assert all(labels[batch == b].sum() == y[batch == b].sum() for b in mixed)
        assert all(len(set(labels[batch == b])) == 1 for b in set(batch) - set(mixed))
