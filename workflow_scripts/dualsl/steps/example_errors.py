"""How much of each gain the choice of test examples could explain, as rows of metrics.csv."""

from collections import defaultdict
from collections.abc import Iterator
from typing import Any

from safetensors.numpy import load_file

from dualsl.arms import ARMS
from dualsl.reporting.gains import error_over_examples
from dualsl.workflow.spec import Spec


def example_errors(spec: Spec, experiment: dict, runs: list[dict]) -> Iterator[dict[str, Any]]:
    """`runs` are the selected ones. An error is of the mean over seeds, repeated for each."""
    arms, statistics = defaultdict(list), defaultdict(list)
    for run in runs:
        arms[key := (run["variant"], run["arm"])].append(run)
        stored = load_file(spec.input(run["evaluation"]) / f"{run['name']}.safetensors")
        statistics[key].append({name: own for name, own in stored.items() if " test " in name})
    for (variant, arm), seeds in arms.items():
        for name in statistics[variant, arm][0]:
            role, split, measure = name.split()
            metric = experiment["headline"][role]
            # Dual inference is held against the same arm without it.
            control = ARMS[arm].control if measure == metric else arm
            theirs = statistics.get((variant, control), [{}])
            their_name = f"{role} {split} {metric}"
            if their_name not in theirs[0]:
                continue
            both = zip(statistics[variant, arm], theirs, strict=True)
            pairs = [(ours[name], other[their_name]) for ours, other in both]
            row = {
                "experiment": experiment["name"],
                "selected": True,
                "model": role,
                "split": split,
            }
            row |= {"metric": f"gain_se_{measure}", "value": error_over_examples(metric, pairs)}
            yield from (run | row for run in seeds)
