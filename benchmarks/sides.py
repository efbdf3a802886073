"""Our side of each case, and the baselines that are made of our own models.

python sides.py CASE SIZE DATA ours|baseline
"""

import sys
from collections.abc import Callable
from pathlib import Path

import numpy as np
import plain_images
import torch
from plain import PlainLearner, plain_model
from torch.utils.flop_counter import FlopCounterMode
from turns import Turns
from workloads import BF16, Workload, workload

from dualsl.data.dataset import Split
from dualsl.data.text.vocabulary import END
from dualsl.duality import duality_loss
from dualsl.metrics import built_in as metrics
from dualsl.models.building import target_of
from dualsl.models.images import logistic_mixture, sampling
from dualsl.models.images.pixelcnn import PixelCNN
from dualsl.models.images.resnet import ImageClassifier
from dualsl.models.model import Decoding
from dualsl.models.text import translator as translators
from dualsl.training.gradients import Gradients, Losses
from dualsl.training.learner import Learner
from dualsl.training.objectives.dual_supervised import DualSupervised
from dualsl.training.objectives.likelihood import likelihood
from dualsl.training.settings import Lambdas, Optimizer

Turn = Callable[[], float]  # does some work, and says how much

ADAM = Optimizer(rate=1e-4, clip=5)
BEAM, FORCED_LENGTH = 12, 25
BEAM_SENTENCES = {"small": 300, "paper": 8}
TRANSFORMER_SENTENCES = {"small": 300, "paper": 32, "t5": 32}
TRAINED = Path("trained")  # where `time_to_bleu` leaves our model
TRAINS = {
    "rnn_train": ["primal"],
    "transformer_train": ["primal"],
    "resnet_train": ["primal"],
    "pixelcnn_train": ["dual"],
}


def our_training(work: Workload, models: dict, dual: bool) -> Turn:
    split, batches = work.data.splits["train"], work.batches()
    marginal = torch.zeros(len(split))
    learners = {
        role: Learner(model, ADAM, metrics.loss, target_of(role, work.data))
        for role, model in models.items()
    }
    if dual:
        jobs = [(models, DualSupervised(marginal, marginal, Lambdas(xy=0.01, yx=0.01)))]
    else:
        jobs = [({role: model}, likelihood) for role, model in models.items()]

    def turn() -> float:
        for own, objective in jobs:
            gradients = Gradients(Losses(own, objective).train(), split, work.batch_size, 1, BF16)
            for rows in batches:
                gradients.accumulate(rows)
                for role in own:
                    learners[role].step(0, 1)
        return work.tokens(batches)

    return turn


def plain_training(work: Workload, models: dict, dual: bool) -> Turn:
    """fp32 and random batches. DSL runs both language models at every step, as public code does."""
    split, batches = work.data.splits["train"], work.random_batches()
    models = [plain_model(model).train() for model in models.values()]
    learners = [PlainLearner(model, ADAM) for model in models]
    marginals = [plain_model(work.model(f"marginal_{side}")).eval() for side in "xy" * dual]

    def turn() -> float:
        for rows in batches:
            batch = split.take(rows)
            log_probs, losses = zip(
                *(each.log_prob_and_loss(batch) for each in models), strict=True
            )
            loss = sum(losses).mean()
            if dual:
                with torch.no_grad():
                    log_px, log_py = (marginal.log_prob(batch) for marginal in marginals)
                loss = loss + duality_loss(log_px, log_probs[0], log_py, log_probs[1])
            loss.backward()
            for learner in learners:
                learner.step()
        return work.tokens(batches)

    return turn


def beam(case: str, size: str, work: Workload, ours: bool) -> Turn:
    """Where the model is untrained, both sides write a fixed number of tokens."""
    trained = (case, size) == ("beam", "small")
    model = work.model("primal", TRAINED if trained else None)
    if not trained and size != "t5":
        model.network.output.bias.data[END] = -1e4
        translators.length_limits = lambda source, _: source.new_full((len(source),), FORCED_LENGTH)
    width, counts = (BEAM, BEAM_SENTENCES) if case == "beam" else (5, TRANSFORMER_SENTENCES)
    test = work.data.splits["test"]
    head = test.x.select(np.arange(counts[size]))
    split, target = Split("test", head, head, test.text), target_of("primal", work.data)
    if ours:
        return lambda: len(model.outputs(split, target, Decoding(beam=width)).predictions)
    from transformer_peers import decoder

    return decoder(model, split, width, FORCED_LENGTH, "float32" if "fp32" in case else "int8")


def draw_images(work: Workload, ours: bool) -> Turn:
    """Each pixel costs a full pass the same, so the baseline draws one, and counts it as such."""
    network, labels = work.model("dual").network.eval(), torch.arange(work.batch_size) % 10
    images = torch.zeros(len(labels), 3, 32, 32, dtype=torch.uint8)

    @torch.inference_mode()
    def one_pixel() -> float:
        logistic_mixture.draw(network(images, labels)[:, :, 0, 0], torch.rand(len(labels), 4))
        return len(labels) / 32**2

    return (lambda: len(sampling.sample(network, labels, 32, seed=1))) if ours else one_pixel


def build(case: str, size: str, work: Workload, ours: bool) -> tuple[Turn, dict]:
    if "beam" in case:
        return beam(case, size, work, ours), {}
    if case == "sampling":
        return draw_images(work, ours), {}
    models = {role: work.model(role) for role in TRAINS.get(case, ["primal", "dual"])}
    facts = {"parameters": sum(p.numel() for each in models.values() for p in each.parameters())}
    if ours or case == "dsl_overhead":
        return our_training(work, models, ours and case.startswith(("dsl", "finetune"))), facts
    if case == "finetune":
        from transformer_peers import trainers

        return trainers(work, models), facts
    ImageClassifier.logits = plain_images.resnet_logits
    PixelCNN.forward = plain_images.pixelcnn_parameters
    return plain_training(work, models, case == "dsl_step"), facts


def count_operations(turn: Turn) -> int:
    """Those of matrix products and convolutions."""

    def lstm(inputs, into, recall, *_, **__) -> int:
        return 2 * inputs[0] * inputs[1] * (into.numel() + recall.numel())

    aten = torch.ops.aten
    formulas = {
        aten.mkldnn_rnn_layer: lstm,
        aten.mkldnn_rnn_layer_backward: lambda *shapes, **_: 2 * lstm(*shapes),
        aten.addmm_: lambda _, left, right, **__: 2 * left.numel() * right[1],
    }
    with FlopCounterMode(display=False, custom_mapping=formulas) as counter:
        turn()
    return counter.get_total_flops()


def main(case: str, size: str, local: str, side: str) -> None:
    turns = Turns()
    torch.set_flush_denormal(True)
    turn, facts = build(case, size, workload(case, size, Path(local)), side == "ours")
    turns.wait()  # the first turn only warms up
    if side == "ours" and case != "sampling":
        facts["operations"] = count_operations(turn)
    else:
        turn()
    turns.done(1)
    turns.serve(turn, **facts)


if __name__ == "__main__":
    main(*sys.argv[1:])
