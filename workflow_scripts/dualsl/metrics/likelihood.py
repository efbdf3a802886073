"""The loss on held-out rows. Every model gets it, and it moves less by chance than any other."""

from typing import TYPE_CHECKING

import numpy as np

from dualsl.metrics.metric import Metric, References

if TYPE_CHECKING:
    from dualsl.models.model import Outputs


def nats_and_rows(outputs: "Outputs", references: References) -> np.ndarray:
    from dualsl.data.examples import Grouped

    split = outputs.split
    rows = np.bincount(split.example_of_row) if isinstance(split, Grouped) else np.ones(len(split))
    return np.column_stack([-outputs.log_probs.double().numpy(), rows])


nll = Metric("nll", nats_and_rows, higher_is_better=False, title="test loss")
