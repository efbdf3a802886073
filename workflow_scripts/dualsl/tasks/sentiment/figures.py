"""The λ curves."""

from dualsl.reporting.own_figures import figures

__all__ = ["figures"]
