from dataclasses import replace

import numpy as np
import pytest

import panelplan
from panelplan.errors import InputError
from panelplan.settings import PRICE_NAMES, Design, Goal, Method, Plan


@pytest.mark.parametrize(
    ("path", "value", "message"),
    [
        ("goal.study_size", 1_000_000, "to 100,000, not 1,000,000"),
        ("goal.prices.profile", 1e308, "Give a price from 0 to"),
        ("goal.prices.assay", -1, "0 or more"),
        ("goal.budget", float("nan"), "budget"),
        ("goal.target", None, "The target cannot be None"),
        ("method.statistic", "d", "'moderated', 't' or 'wilcoxon'"),
        ("method.repeats", 10**9, "repeats"),
        ("validation.sensitivity", 90, "from 0 to 1"),
    ],
)
def test_an_absurd_value_is_refused_in_plain_words(path, value, message):
    with pytest.raises(InputError, match=message):
        Plan().edit({path: value})


def test_settings_take_positional_arguments_and_numpys_numbers():
    assert replace(Goal(0.85, True), study_size=np.int64(40)) == Goal(0.85, True, study_size=40)
    assert Method(panel_sizes=np.array([5, 10])) == Method(panel_sizes=(5, 10))
    assert hash(Design(np.int64(5), 3)) == hash(Design(5, 3))
    with pytest.raises(InputError, match="The target cannot be 'high'"):
        Goal("high")


def test_a_price_is_a_placeholder_until_it_is_given_even_at_the_same_value():
    goal = Plan().edit({"goal.prices.assay": 12.0, "goal.prices.profile": 400.0}).goal
    assert set(PRICE_NAMES) - set(goal.placeholders) == {"assay", "profile"}


def test_every_public_name_can_be_imported():
    assert {"plan_study", "Goal", "Method", "advise", "Recipe"} <= set(panelplan.__all__)
    assert [getattr(panelplan, name).__name__ for name in panelplan.__all__] == panelplan.__all__


def test_the_papers_protocol_brings_its_method_unless_another_was_chosen():
    paper = Plan().edit({"method.protocol": "paper"})
    assert paper.method == Method(protocol="paper") == Method("t", "paper", "svm")
    assert paper.edit({"method.protocol": "study"}) == Plan()
    chosen = Plan(method=Method("wilcoxon")).edit({"method.protocol": "paper"})
    assert chosen.method == Method("wilcoxon", "paper", "svm")


def test_what_a_test_is_for_follows_the_rates_unless_it_is_said():
    assert Goal().purpose == "balanced"
    assert Goal(sensitivity=0.9, specificity=0.4).purpose == "rule out"
    assert Goal(specificity=0.95).purpose == "rule in"
    assert Goal(sensitivity=0.5, specificity=0.95, use="rule in").purpose == "rule in"
    with pytest.raises(InputError, match="needs a sensitivity"):
        Goal(use="rule out")
    with pytest.raises(InputError, match=r"such as 0\.9, not 90"):
        Goal(sensitivity=90)
