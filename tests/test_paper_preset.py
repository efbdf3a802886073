"""The paper's models and optimisers at full size, for a few steps on very little data."""

import pytest
import torch

from dualsl import prepared
from dualsl.tasks.images import generated
from dualsl.tasks.images import models as image_models
from dualsl.tasks.sentiment import models as review_models
from dualsl.tasks.sentiment.prepare import prepare
from dualsl.text.vocabulary import Vocabulary
from dualsl.training.dataset import Dataset
from dualsl.training.dual_objective import DualSupervised
from dualsl.training.learner import Learner
from dualsl.training.loop import Run, train
from dualsl.training.objectives import likelihood
from support import CPU, Project, configured

COUNTS = {"train": 2, "valid": 1, "test": 1}


def reviews(folder, experiment):
    settings = experiment.data.model_dump() | {"corpus": "generated", "generated": COUNTS}
    prepare(settings, {}, "generated data", folder)
    Vocabulary([str(n) for n in range(experiment.data.vocabulary - 3)]).save(folder, "x")
    return review_models.build


def images(folder, experiment):
    for split, (count, random) in prepared.draws(COUNTS).items():
        for side, values in zip("xy", generated.generate(count, 16, random), strict=True):
            prepared.write_array(folder, split, side, values)
    facts = prepared.uniform_classes(generated.CLASSES)
    prepared.write_description(folder, "generated data", COUNTS, **facts)
    return image_models.build


@pytest.mark.parametrize(
    ("name", "write_data", "sizes"),
    [("sentiment", reviews, None), ("images", images, [1_727_962, 53_863_880])],
)
def test_baselines_and_dsl_take_real_steps(tmp_path, name, write_data, sizes):
    experiment = configured(preset="paper").experiments[name]
    build, data = write_data(tmp_path, experiment), Dataset(tmp_path, CPU)
    stages = {
        "primal": experiment.variants.get("resnet110", experiment.primal),
        "dual": experiment.dual,
    }
    models = {role: build(role, stage.model.model_dump(), data) for role, stage in stages.items()}
    if sizes:
        assert [sum(p.numel() for p in model.parameters()) for model in models.values()] == sizes
    models["dual"].initialise(next(data.splits["train"].batches()))

    dsl = experiment.dsl
    marginals = models["dual"].score(data.splits["train"]), torch.full((2,), -1.0)
    phases = [
        (likelihood, [stage.optimizer for stage in stages.values()]),
        (
            DualSupervised(*marginals, dsl.lambda_xy, dsl.lambda_yx),
            [dsl.primal_optimizer, dsl.dual_optimizer],
        ),
    ]
    training = dsl.training.model_copy(update={"max_steps": 2, "validations": 1})
    for objective, optimizers in phases:
        learners = dict(zip(models, map(Learner, models.values(), optimizers), strict=True))
        before = {role: learner.parameters[-1].clone() for role, learner in learners.items()}
        history = train(learners, objective, data, training, Run(1, tmp_path))
        assert [(record["step"], record["model"]) for record in history] == [
            (2, "primal"),
            (2, "dual"),
        ]
        for role, learner in learners.items():
            assert not learner.parameters[-1].equal(before[role])


def test_the_image_lambdas_are_the_papers():
    for preset in ("small", "paper"):
        dsl = configured(preset=preset).experiments["images"].dsl
        assert (dsl.lambda_xy, dsl.lambda_yx) == pytest.approx(
            ((30 / 3072) ** 2, (1.2 / 3072) ** 2)
        )


def test_the_dry_run_lists_the_whole_dag(tmp_path):
    # Sentiment has 2 + 6 joint runs and images 2 for each variant; each has baselines and a judge.
    assert Project(tmp_path, {"preset": "paper"}).stale() == {
        **dict.fromkeys(["download", "prepare", "marginal", "score"], 2),
        **{"baseline": 3 + 4, "dual": 8 + 4, "evaluate": 9 + 6},
        **dict.fromkeys(["collect", "tables", "figures", "report"], 1),
    }
    assert not (tmp_path / "results").exists()
