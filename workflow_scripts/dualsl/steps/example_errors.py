"""How much of each gain the choice of test examples could explain, as rows of metrics.csv."""

from collections import defaultdict
from collections.abc import Iterator
from itertools import product
from typing import Any

import numpy as np
from safetensors import safe_open

from dualsl.arms import ARMS, ROLES
from dualsl.metrics.likelihood import nll
from dualsl.metrics.metric import POOLED, load_metric
from dualsl.reporting.gains import errors_over_examples
from dualsl.reporting.pairings import ERROR_PREFIXES, pairings_of
from dualsl.workflow.spec import Spec
from dualsl.workflow.step_settings import CollectedExperiment, CollectedRun


def example_errors(
    spec: Spec, experiment: CollectedExperiment, runs: list[CollectedRun]
) -> Iterator[tuple[CollectedRun, dict[str, Any]]]:
    """`runs` are the selected ones. An error is of the mean over seeds, repeated for each."""
    seeds_of = defaultdict(list)
    for run in runs:
        seeds_of[run.variant, run.arm].append(run)

    def statistics(variant: str, arm: str, key: str) -> list[np.ndarray]:
        """Of each seed, or of none if the arm has no such figure."""
        found = []
        for run in seeds_of.get((variant, arm), ()):
            with safe_open(spec.input(run.evaluation) / f"{run.name}.safetensors", "np") as file:
                found += [file.get_tensor(key)] if key in list(file.keys()) else []
        return found

    for (variant, arm), role, split in product(seeds_of, sorted(ROLES), ("test", POOLED)):
        metrics = [*map(load_metric, experiment.metrics[role]), nll]
        for metric, pairing in product(metrics, pairings_of(ARMS[arm])):
            key = f"{role} {split} {metric.name}"
            ours = statistics(variant, arm, key + pairing.ending)
            if not (theirs := statistics(variant, pairing.against, key) if ours else []):
                continue
            errors = errors_over_examples(metric, list(zip(ours, theirs, strict=True)))
            for prefix, value in zip(ERROR_PREFIXES, errors, strict=True):
                name = pairing.error_name(prefix, metric.name)
                row = {"model": role, "split": split, "metric": name, "value": value}
                yield from ((run, row) for run in seeds_of[variant, arm])
