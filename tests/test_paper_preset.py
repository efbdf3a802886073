"""The paper's models and optimisers at full size, for a few steps on very little data."""

import numpy as np
import pytest
import torch

from dualsl.data import prepared
from dualsl.data.dataset import Dataset
from dualsl.data.images import generated
from dualsl.data.text.vocabulary import Vocabulary
from dualsl.models.building import build_model, target_of
from dualsl.training.learner import Learner
from dualsl.training.loop import LoopOptions, train
from dualsl.training.objectives.dual_supervised import DualSupervised
from dualsl.training.objectives.likelihood import likelihood
from support import CPU, Project, configured, prepared_data

COUNTS = {"train": 2, "valid": 1, "test": 1}


def learner_of(experiment, role, model, optimizer, data):
    return Learner(model, optimizer, experiment.metrics_of(role)[0].load(), target_of(role, data))


def reviews(folder, experiment):
    prepared_data(folder, "sentiment", generated=COUNTS)
    Vocabulary([str(n) for n in range(experiment.data.vocabulary - 3)]).save(folder, "x")


def images(folder, experiment):
    for split, (count, random) in prepared.draws(COUNTS).items():
        for side, values in zip("xy", generated.generate(count, 16, random), strict=True):
            prepared.write_array(folder, split, side, values)
    facts = prepared.uniform_classes(generated.CLASSES)
    prepared.write_description(folder, "generated data", COUNTS, shape=[3, 16, 16], **facts)


@pytest.mark.parametrize(
    ("name", "write_data", "sizes"),
    [("sentiment", reviews, None), ("images", images, [1_727_962, 53_863_880])],
)
def test_baselines_and_dsl_take_real_steps(tmp_path, name, write_data, sizes):
    experiment = configured(preset="paper").experiments[name]
    write_data(tmp_path, experiment)
    data = Dataset(tmp_path, CPU)
    stages = {
        "primal": experiment.variants.get("resnet110", experiment.primal),
        "dual": experiment.dual,
    }
    models = {role: build_model(stage.model, role, data, None) for role, stage in stages.items()}
    if sizes:
        assert [sum(p.numel() for p in model.parameters()) for model in models.values()] == sizes
    models["dual"].initialise(next(data.splits["train"].batches()))

    dsl = experiment.dsl
    marginals = models["dual"].score(data.splits["train"]), torch.full((2,), -1.0)
    phases = [
        (likelihood, [stage.optimizer for stage in stages.values()]),
        (
            DualSupervised(*marginals, experiment.lambdas),
            [dsl.primal_optimizer, dsl.dual_optimizer],
        ),
    ]
    training = dsl.training.model_copy(update={"max_steps": 2, "validations": 1})
    for objective, optimizers in phases:
        learners = {
            role: learner_of(experiment, role, models[role], optimizer, data)
            for role, optimizer in zip(models, optimizers, strict=True)
        }
        before = {role: learner.parameters[-1].clone() for role, learner in learners.items()}
        history = train(learners, objective, data, training, LoopOptions(1, tmp_path))
        assert [(record["step"], record["model"]) for record in history] == [
            (2, "primal"),
            (2, "dual"),
        ]
        for role, learner in learners.items():
            assert not learner.parameters[-1].equal(before[role])


def test_the_translators_take_real_steps_on_wmt_text(tmp_path, shared_data):
    experiment = configured(preset="paper").experiments["en-de"]
    settings = experiment.data.model_dump() | {"corpus": "wmt_sample"}
    del settings["files"]
    data = prepared_data(tmp_path, "en-de", local=shared_data, **settings)
    assert len(Vocabulary.load(tmp_path, "y")) == 50_000
    batch = data.splits["train"].take(np.arange(2))

    def steps(objective, models, optimizer):
        """The loss on one batch before each of two steps on it."""
        learners = [
            learner_of(experiment, role, model.eval(), optimizer, data)
            for role, model in models.items()
        ]
        for step in range(2):
            loss = sum(each.mean() for each in objective(models, batch).values())
            yield loss.item()
            loss.backward()
            for learner in learners:
                learner.step(step, 2)

    def build(role, stage):
        return build_model(stage.model, role, data, None)

    marginals = []
    for role in ("marginal_x", "marginal_y"):
        model = build(role, experiment.marginal)
        before, after = steps(likelihood, {role: model}, experiment.marginal.optimizer)
        assert after < before
        marginals.append(model.log_prob(batch).detach())
    models = {role: build(role, getattr(experiment, role)) for role in ("primal", "dual")}
    dsl = DualSupervised(*marginals, experiment.lambdas)
    for objective, optimizer in (
        (likelihood, experiment.primal.optimizer),
        (dsl, experiment.dsl.primal_optimizer),
    ):
        before, after = steps(objective, models, optimizer)
        assert after < before


def test_the_image_lambdas_are_the_papers():
    for preset in ("small", "medium", "paper"):
        dsl = configured(preset=preset).experiments["images"].dsl
        assert (dsl.lambda_xy, dsl.lambda_yx) == pytest.approx(
            ((30 / 3072) ** 2, (1.2 / 3072) ** 2)
        )


def test_the_dry_run_lists_the_whole_dag(tmp_path):
    # Joint runs of each seed: En-Fr has a control, 3 λ, 2 for MRT and 4 for unpaired text, and the
    # other pairs 2 each; sentiment has 2 + 6, and images 2 a variant. The last two train one judge.
    assert Project(tmp_path, {"preset": "paper"}).stale() == {
        **{"download": 10 + 2, "prepare": 5, "marginal": 6 + 2, "score": 2 * 5},
        **{"baseline": 3 * (6 + 2 + 3) + 2, "dual": 3 * (14 + 8 + 4), "evaluate": 3 * (17 + 9 + 6)},
        **dict.fromkeys(["collect", "tables", "figures", "report"], 1),
    }
    assert not (tmp_path / "results").exists()
