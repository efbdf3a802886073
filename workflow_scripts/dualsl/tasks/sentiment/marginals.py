"""The marginal of reviews is the same LSTM language model as translation's."""

from dualsl.models.text.language_model import build_marginal

__all__ = ["build_marginal"]
