"""The rounding of displayed numbers."""

from seqdemo.data.number_formats import (
    format_fraction,
    format_probability,
    format_score,
    format_score_change,
    format_score_difference,
    format_similarity,
)


def test_only_probabilities_stop_at_99_percent():
    assert [*map(format_probability, (None, 0.414, 0.9999))] == ["0%", "41%", "99%"]
    assert format_fraction(0.9999) == "100%"


def test_decimals_depend_on_metric():
    assert (format_score(85.71, "f1"), format_score(0.507, "mae")) == ("85.7", "0.51")


def test_zero_is_never_negative():
    assert (format_similarity(-0.01), format_score_difference(-0.04)) == ("0.0", "+0.0")


def test_change_is_difference_of_displayed_scores():
    assert (format_score(85.24), format_score(85.36)) == ("85.2", "85.4")
    assert format_score_change(85.24, 85.36) == "+0.2"
