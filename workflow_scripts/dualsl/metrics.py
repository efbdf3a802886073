"""Which way each metric improves."""

HIGHER_IS_BETTER = {"bleu", "sacrebleu", "recognised"}


def merit(metric: str, value: float) -> float:
    """The value, signed so that more is better."""
    return value if metric in HIGHER_IS_BETTER else -value
