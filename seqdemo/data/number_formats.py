"""The rounding of every displayed number. JSON and exported columns keep their full precision.

A duration has words, so `Translator.format_duration` formats it.
"""

_MAX_DISPLAYED_PERCENT = 99  # 100% would suggest certainty
_DECIMALS_BY_METRIC = {"mae": 2}  # it is in points of the 0-5 scale, and the others in percent
_SCORE_DECIMALS = 1


def round_to_percent(probability: float) -> int:
    """Return a model's `probability` as the whole percentage that is displayed, at most 99."""
    return min(round(100 * probability), _MAX_DISPLAYED_PERCENT)


def format_probability(probability: float | None) -> str:
    """Format a model's `probability` as a whole percentage of at most 99%. None is 0%."""
    return f"{round_to_percent(probability or 0)}%"


def format_fraction(fraction: float) -> str:
    """Format a share or a progress in [0, 1] as a whole percentage."""
    return f"{fraction:.0%}"


def format_similarity(similarity: float) -> str:
    """Format a score on the 0-5 scale with one decimal."""
    return f"{similarity:z.1f}"


def format_score(score: float, metric: str = "") -> str:
    """Format the value of the evaluation metric `metric`, such as "f1"."""
    return f"{score:z.{_get_decimals(metric)}f}"


def format_score_difference(difference: float, metric: str = "") -> str:
    """Format a difference between two values of `metric`, with its sign."""
    return f"{difference:+z.{_get_decimals(metric)}f}"


def format_score_change(before: float, after: float, metric: str = "") -> str:
    """Format `after` minus `before`. Both are rounded first, so the displayed values add up."""
    decimals = _get_decimals(metric)
    return format_score_difference(round(after, decimals) - round(before, decimals), metric)


def _get_decimals(metric: str) -> int:
    return _DECIMALS_BY_METRIC.get(metric, _SCORE_DECIMALS)
