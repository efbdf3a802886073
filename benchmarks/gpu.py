"""The paper's models on one GPU, beside the same models in plain eager PyTorch (bf16, cuDNN).

    python benchmarks/gpu.py [--data DIR]

It needs no Snakemake. Ours has `compile` and `cuda_graphs` on. The baseline has torch's own loss,
optimiser and clipping, and reads its loss at each step; batches and weights are the same. Weights
are untrained and inputs random, so every beam runs to its length limit: the slowest case. With
`--data`, sentence lengths are newstest2014's. `--tiny` checks the script itself on a CPU.
"""

import argparse
import statistics
import tempfile
import time
from collections.abc import Callable, Iterator
from itertools import product
from pathlib import Path

import numpy as np
import torch
from plain import PlainLearner, plain_model

from dualsl.data import prepared
from dualsl.data.dataset import Dataset
from dualsl.data.readers.lines import stream_lines
from dualsl.data.readers.settings import read_yaml
from dualsl.data.text.vocabulary import END, UNK, Vocabulary
from dualsl.duality import duality_loss
from dualsl.metrics import built_in as metrics
from dualsl.models.building import build_model, target_of
from dualsl.models.images.sampling import sample
from dualsl.models.kernels.precision import true_fp32
from dualsl.models.model import Decoding
from dualsl.tasks.experiment import Experiment
from dualsl.tasks.lookup import find_task
from dualsl.training.batching import BatchOrder
from dualsl.training.devices import device_name, uses_bf16
from dualsl.training.gradients import Gradients, Losses
from dualsl.training.learner import Learner
from dualsl.training.objectives.dual_supervised import DualSupervised, weights_of
from dualsl.training.settings import NO_SPEEDUPS, Speedups
from dualsl.workflow.home import HOME

ROUNDS = 5
SPEEDUPS = Speedups(compile="gpu", cuda_graphs=True)
NEWSTEST, SAMPLES = 3003, 100
RANDOM = np.random.default_rng(0)


def write_inputs(folder: Path, experiment: Experiment, lengths: np.ndarray, side: int) -> None:
    """Random examples in the prepared format."""
    counts = dict.fromkeys(["train", "test"], len(lengths))
    facts = prepared.uniform_classes(list("01" if experiment.task == "sentiment" else "0123456789"))
    facts |= {"languages": {"x": "en", "y": "fr"}, "units": "words", "lowercase": False}
    facts |= {"ignore_case": [], "shape": (3, side, side)}
    for split, own in product(counts, prepared.SIDES):
        if experiment.sides[own] == "labels":
            prepared.write_array(
                folder, split, own, RANDOM.integers(len(facts["classes"]), size=len(lengths))
            )
        elif experiment.sides[own] == "images":
            images = RANDOM.integers(256, size=(len(lengths), *facts["shape"]), dtype=np.uint8)
            prepared.write_array(folder, split, own, images)
        else:
            words = experiment.data.vocabulary
            Vocabulary([str(n) for n in range(words - 3)]).save(folder, own)
            rows = [[*RANDOM.integers(UNK + 1, words, length), END] for length in lengths]
            prepared.write_sequences(folder, split, own, rows)
    prepared.write_description(folder, "random inputs", counts, **facts)


def dsl_steps(
    experiment: Experiment,
    data: Dataset,
    models: dict,
    batches: int,
    speedups: Speedups = NO_SPEEDUPS,
    precision: str = "auto",
) -> Iterator[Callable[[], int]]:
    """Ours, then the baseline. A call takes a step on each batch, and counts their examples."""
    split, dsl = data.splits["train"], experiment.dsl
    bf16 = uses_bf16(data.device, precision)
    # A tiny rate, so that random inputs cannot make either side diverge.
    optimizers = [
        each.model_copy(update={"rate": 1e-9})
        for each in (dsl.primal_optimizer, dsl.dual_optimizer)
    ]
    order = BatchOrder(split.lengths("xy"), dsl.training, seed=1)
    all_rows = [order.rows(step) for step in range(batches)]
    marginal = torch.zeros(len(split), device=data.device)

    learners = [
        Learner(model, optimizer, metrics.loss, target_of(role, data))
        for (role, model), optimizer in zip(models.items(), optimizers, strict=True)
    ]
    objective = DualSupervised(marginal, marginal, experiment.lambdas)
    losses = Losses(models, objective).train()
    gradients = Gradients(losses, split, order.mean_size, 1, bf16, speedups)

    @true_fp32()  # as in a job
    def ours() -> int:
        for rows in all_rows:
            gradients.accumulate(rows)
            for learner in learners:
                learner.step(0, 1)
        return sum(map(len, all_rows))

    yield ours
    plain = list(map(plain_model, models.values()))
    plain_learners = list(map(PlainLearner, plain, optimizers))

    def baseline() -> int:
        for batch in map(split.take, all_rows):
            with torch.autocast(data.device.type, torch.bfloat16, enabled=bf16):
                (there, first), (back, second) = (each.log_prob_and_loss(batch) for each in plain)
            weights = weights_of(experiment.lambdas, batch)
            own = marginal[batch.rows]
            loss = (first + second).mean() + duality_loss(own, there, own, back, *weights)
            loss.backward()
            for learner in plain_learners:
                learner.step()
            loss.item()
        return sum(map(len, all_rows))

    yield baseline


def now() -> float:
    if torch.cuda.is_available():
        torch.cuda.synchronize()
    return time.perf_counter()


def compare(name: str, sides: list[Callable[[], int]]) -> None:
    """In turns. Two passes come first, in which ours compiles and records its graphs."""
    rates: list[list[float]] = [[], []]
    warm_up = []
    for steps in sides:
        started = now()
        steps(), steps()
        warm_up.append(now() - started)
    for _ in range(ROUNDS):
        for steps, own in zip(sides, rates, strict=True):
            started = now()
            own.append(steps() / (now() - started))
    ratios = [ours / theirs for ours, theirs in zip(*rates, strict=True)]
    print(
        f"{name:38}{statistics.median(rates[0]):8,.0f} examples/s, {statistics.median(ratios):.2f}x"
        f" the baseline ({min(ratios):.2f} to {max(ratios):.2f}), after {warm_up[0]:.0f} s"
    )


def main() -> None:
    parser = argparse.ArgumentParser(
        description=__doc__, formatter_class=argparse.RawTextHelpFormatter
    )
    parser.add_argument("--data", type=Path, help="the folder of local copies")
    parser.add_argument("--tiny", action="store_true", help="the models of `quick`")
    arguments = parser.parse_args()
    if not (torch.cuda.is_available() or arguments.tiny):
        parser.error("no GPU was found")
    device = torch.device("cuda" if torch.cuda.is_available() else "cpu")
    preset = read_yaml(HOME / "presets" / ("quick.yaml" if arguments.tiny else "paper.yaml"))
    print(f"{device_name(device)}, torch {torch.__version__}, random inputs")

    news = RANDOM.gamma(4, 5.5, NEWSTEST).astype(int) + 1
    if arguments.data:
        lines = stream_lines(arguments.data / "wmt/en-fr/newstest2014.en.gz")
        news = np.array([len(line.split()) for line in lines])
    reviews = RANDOM.lognormal(5.3, 0.65, 5000).astype(int)  # about IMDB's 270 tokens on average
    cases = {
        "en-fr": ("RNNSearch", news, 30),
        "sentiment": ("IMDB classifier + generator", reviews, 20),
        "images": ("ResNet + PixelCNN++", np.ones(2048), 5),
    }
    for name, (title, lengths, batches) in cases.items():
        experiment = find_task(preset[name]["task"])(**preset[name])
        stages = {
            "primal": [experiment.primal, *experiment.variants.values()][-1],
            "dual": experiment.dual,
        }
        with tempfile.TemporaryDirectory() as scratch:
            tiny, side = arguments.tiny, 8 if arguments.tiny else 32
            write_inputs(Path(scratch), experiment, lengths[:32] if tiny else lengths, side)
            data = Dataset(Path(scratch), device)
            models = {
                role: build_model(stage.model, role, data, None) for role, stage in stages.items()
            }
            models["dual"].initialise(data.splits["train"].take(np.arange(32)))
            sides = list(dsl_steps(experiment, data, models, 1 if tiny else batches, SPEEDUPS))
            compare(f"{title} DSL step", sides)
            del sides
            started = now()
            with true_fp32():
                if name == "en-fr":
                    test, target = data.splits["test"], target_of("primal", data)
                    done = len(models["primal"].outputs(test, target, Decoding(beam=12)).tokens)
                    print(f"{f'Beam 12 over {done:,} sentences':38}{now() - started:8.1f} s")
                elif name == "images":
                    labels = torch.arange(SAMPLES, device=device) % 10
                    sample(models["dual"].eval().network, labels, side, seed=1)
                    print(f"{f'{SAMPLES} samples':38}{now() - started:8.1f} s")


if __name__ == "__main__":
    main()
