"""Each language's marginal is an LSTM language model."""

from dualsl.models.text.language_model import build_marginal

__all__ = ["build_marginal"]
