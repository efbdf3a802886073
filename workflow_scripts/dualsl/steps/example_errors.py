"""How much of each gain the choice of test examples could explain, as rows of metrics.csv."""

from collections import defaultdict
from collections.abc import Iterator
from itertools import product
from typing import Any

import numpy as np
from safetensors import safe_open

from dualsl.arms import ARMS, ROLES
from dualsl.metrics.metric import load_metric
from dualsl.reporting.gains import error_over_examples
from dualsl.workflow.spec import Spec
from dualsl.workflow.step_settings import CollectedExperiment, CollectedRun


def example_errors(
    spec: Spec, experiment: CollectedExperiment, runs: list[CollectedRun]
) -> Iterator[tuple[CollectedRun, dict[str, Any]]]:
    """`runs` are the selected ones. An error is of the mean over seeds, repeated for each."""
    seeds_of = defaultdict(list)
    for run in runs:
        seeds_of[run.variant, run.arm].append(run)

    def statistics(variant: str, arm: str | None, key: str) -> list[np.ndarray]:
        """Of each seed, or of none if the arm has no such figure."""
        found = []
        for run in seeds_of.get((variant, arm), ()) if arm else ():
            with safe_open(spec.input(run.evaluation) / f"{run.name}.safetensors", "np") as file:
                found += [file.get_tensor(key)] if key in list(file.keys()) else []
        return found

    for (variant, arm), role in product(seeds_of, sorted(ROLES)):
        for metric in map(load_metric, experiment.metrics[role]):
            # A gain is over the arm's control, or else over the same arm with the other decoder.
            for ending, control in {
                "": ARMS[arm].control,
                "_dual_inference": arm,
                "_alone": arm,
            }.items():
                ours = statistics(variant, arm, f"{role} test {metric.name}{ending}")
                theirs = statistics(variant, control, f"{role} test {metric.name}") if ours else []
                if theirs:
                    value = error_over_examples(metric, list(zip(ours, theirs, strict=True)))
                    row = {
                        "model": role,
                        "split": "test",
                        "metric": f"gain_se_{metric.name}{ending}",
                        "value": value,
                    }
                    yield from ((run, row) for run in seeds_of[variant, arm])
