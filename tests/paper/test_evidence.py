"""Every verdict is decided here, so each boundary is tried from both sides."""

import math

import pytest

from recdiff_book.paper import evidence, markup, page
from recdiff_core.runs.compare import Comparison, Ratio

YES, NO, OPEN = "reproduced", "not reproduced", "inconclusive at this scale"


def between(low, high, overridden=None):
    return Comparison((low + high) / 2, low, high, 0, (), overridden or {})


@pytest.mark.parametrize(
    ("low", "high", "of_a_gain", "of_no_gain"),
    [
        (0.06, 0.2, YES, NO),
        (0.01, 0.04, YES, YES),  # a real gain, and too small to matter
        (0.0, 0.2, OPEN, OPEN),
        (-0.1, 0.05, OPEN, OPEN),
        (-0.1, 0.049, NO, YES),
        (-0.3, -0.1, NO, YES),
        (-math.inf, math.inf, OPEN, OPEN),  # one seed
    ],
)
def test_a_difference_against_five_points(low, high, of_a_gain, of_no_gain):
    assert evidence.gain(between(low, high), claimed=0.05) == of_a_gain
    assert evidence.no_gain(between(low, high), small=0.05) == of_no_gain


@pytest.mark.parametrize(
    ("low", "high", "how", "verdict"),
    [
        (1.1, 2, {}, YES),
        (1.0, 2, {}, OPEN),
        (0.5, 0.9, {}, NO),
        (0.5, 7, {"claimed": 8}, NO),
        (2, 4, {"least": 3}, OPEN),
        (2, 2.9, {"least": 3}, NO),
    ],
)
def test_a_ratio(low, high, how, verdict):
    assert evidence.exceeds(Ratio(1, low, high), **how) == verdict


@pytest.mark.parametrize(("least", "verdict"), [(7.5, YES), (7.6, OPEN), (12.4, OPEN), (12.5, NO)])
def test_a_mean_against_a_bar(least, verdict):
    # By the table of Student's t, the interval is 10 ± 4.303 / √3, or 7.516 to 12.484.
    assert evidence.mean_exceeds([9, 10, 11], least) == verdict
    assert evidence.mean_exceeds([10], least) == OPEN


def test_a_claim_of_two_parts_needs_both():
    table = {(a, b): evidence.both(a, b) for a in (YES, NO, OPEN) for b in (YES, NO, OPEN)}
    assert [pair for pair in table if table[pair] == YES] == [(YES, YES)]
    assert [pair for pair in table if table[pair] == NO] == [p for p in table if NO in p]


def as_read(text):
    return markup.PLACEHOLDER.sub(lambda name: page._shown[name[1]]["text"], text).replace(
        "\xa0", " "
    )


def test_the_words_give_the_interval_and_own_up_to_an_unmatched_comparison(monkeypatch):
    monkeypatch.setattr(page, "_shown", {})
    assert as_read(evidence.gap("a", between(-0.01, 0.05))) == "+2.0 points (−1.0 to +5.0)"
    one_seed = Comparison(0.1, -math.inf, math.inf, math.inf, (), {"batch": (1, 2)})
    assert as_read(evidence.gap("b", one_seed)) == "+10.0 points (unmatched)"
    assert as_read(evidence.times("c", Ratio(2, 1.5, 3))) == "2 times (1.5 to 3)"
    assert as_read(evidence.times("d", Ratio(2, 0, math.inf))) == "2 times"
    evidence.gap("live", between(0, 1), by=1, digits=2, live=True)
    assert page._shown["live"]["tolerance"] == 0.01 and "tolerance" not in page._shown["a"]
