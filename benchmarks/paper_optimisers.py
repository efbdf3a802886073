"""Whether `paper`'s optimisers and stopping rules reach what Adam does, on small models.

    python benchmarks/paper_optimisers.py DATA [CASE ...]

A case trains one of `small`'s models on real data: with that preset's Adam, then from the same
start with `paper`'s baseline optimiser, and on from there with `paper`'s optimiser for the control
and DSL. Those two are validated after each epoch. All figures are on validation data.
"""

import copy
import sys
import tempfile
from contextlib import chdir
from pathlib import Path

import torch
from workloads import BF16, Workload

from dualsl.models.building import target_of
from dualsl.training.learner import Learner
from dualsl.training.loop import LoopOptions, train
from dualsl.training.objectives.likelihood import likelihood

REVIEWS = {"data": {"max_length": 100, "held_out": 1000}}
# The experiment, the role, changes to `small`, and how many examples are trained on.
CASES = {
    "classifier": ("sentiment", "primal", REVIEWS, 4000),
    "generator": ("sentiment", "dual", REVIEWS, 1000),
    "translator": ("en-de", "primal", {}, 5000),
}
ADAM_EPOCHS, MOST_EPOCHS = 8, 40


def check(case: str, local: Path) -> None:
    name, role, changes, examples = CASES[case]
    small = Workload("small", name, changes, 0, 0, local)
    paper = Workload("paper", name, {}, 0, 0, local)
    small.run("prepare/data")
    metric = small.experiment.metrics_of(role)[0].load()

    def trained(title: str, model, optimizer, epochs: int):
        learner = Learner(copy.deepcopy(model), optimizer, metric, target_of(role, small.data))
        length = {"epochs": epochs, "validations": epochs, "examples": examples}
        training = paper.stage(role).training.model_copy(update=length)
        options = LoopOptions(1, Path(tempfile.mkdtemp(dir=".")), 10**6, BF16)
        history = train({role: learner}, likelihood, small.data, training, options)
        best = max(history, key=lambda record: metric.sign * record["value"])
        print(
            f"{case}, {title}: {metric.name} {best['value']:.2f}"
            f" at epoch {history.index(best) + 1} of {len(history)}",
            flush=True,
        )
        learner.model.load_state_dict(learner.best_weights)
        return learner.model

    torch.manual_seed(1)
    start = small.model(role)
    trained("Adam", start, small.stage(role).optimizer, ADAM_EPOCHS)
    baseline = trained("paper's baseline", start, paper.stage(role).optimizer, MOST_EPOCHS)
    further = getattr(paper.experiment.dsl, f"{role}_optimizer")
    trained("paper's control", baseline, further, MOST_EPOCHS)


if __name__ == "__main__":
    torch.set_flush_denormal(True)
    local = Path(sys.argv[1]).absolute()
    with tempfile.TemporaryDirectory() as scratch, chdir(scratch):
        for case in sys.argv[2:] or CASES:
            check(case, local)
