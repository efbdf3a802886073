"""The metrics by which a model can be judged: how each is written, and which way it improves."""

from dualsl.registry import Registry

METRICS: Registry[dict[str, str]] = {
    "bleu": "BLEU",
    "error": "error (%)",
    "perplexity": "perplexity",
    "bpd": "bits/dim",
    # For users' own tasks.
    "loss": "loss",
    "accuracy": "accuracy",
    "score": "score",
}
HIGHER_IS_BETTER: Registry[set[str]] = {"bleu", "bleu_unk_replaced", "accuracy", "score"}


def merit(metric: str, value: float) -> float:
    """The value, signed so that more is better."""
    return value if metric in HIGHER_IS_BETTER else -value
