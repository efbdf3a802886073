"""Dual inference for the classifier."""

from dualsl.tasks.label_inference import Inference

__all__ = ["Inference"]
