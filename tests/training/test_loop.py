import os
import resource
import signal

import numpy as np
import pytest
import torch

from dualsl.errors import DivergedError, UserError
from dualsl.training import checkpoints
from dualsl.training.gradients import Gradients, Losses
from dualsl.training.loop import LoopOptions, train
from dualsl.training.objectives.dual_supervised import DualSupervised
from dualsl.training.objectives.likelihood import likelihood
from dualsl.training.settings import Lambdas, Optimizer, Training
from support import translation_data, translation_learners, translators

TRAINING = Training(epochs=2, batch_size=5, validations=10)  # 20 steps, 10 an epoch
OPTIMIZER = Optimizer(
    rate=0.05, average=0.5, schedule="plateau", patience=3, freeze_embeddings=True
)
DSL = DualSupervised(-torch.arange(50.0) / 9, -torch.arange(50.0) / 7, Lambdas(xy=0.1, yx=0.2))


@pytest.fixture(scope="module")
def data(tmp_path_factory):
    return translation_data(tmp_path_factory.mktemp("data"))


def attempt(data, folder, interrupt=None, after=None, seconds=0):
    """Trains or resumes; `interrupt` is called as step `after + 1` of this attempt starts."""
    learners = translation_learners(data, OPTIMIZER, dropout=0.3)
    seen = []

    def objective(models, batch):
        if len(seen) == after:
            interrupt()
        seen.append(batch.rows.tolist())
        return DSL(models, batch)

    folder.mkdir(exist_ok=True)
    torch.seed()  # nothing may depend on the random state that a process happens to have
    try:
        history = train(learners, objective, data, TRAINING, LoopOptions(1, folder, seconds))
    except SystemExit:
        history = None
    return seen, history, {role: learner.state_dict() for role, learner in learners.items()}


def crash():
    raise SystemExit


@pytest.fixture(scope="module")
def undisturbed(data, tmp_path_factory):
    return attempt(data, tmp_path_factory.mktemp("whole"), seconds=1000)


def assert_same_end(resumed, undisturbed):
    assert resumed[1] == undisturbed[1]
    torch.testing.assert_close(resumed[2], undisturbed[2], rtol=0, atol=0)


def test_two_kills_change_nothing(data, tmp_path, undisturbed):
    parts = [attempt(data, tmp_path, crash, after) for after in (7, 6, None)]
    assert [len(seen) for seen, _, _ in parts] == [7, 6, 7]
    assert [rows for seen, _, _ in parts for rows in seen] == undisturbed[0]
    assert any(state["plateau"]["decays"] for state in undisturbed[2].values())
    assert_same_end(parts[-1], undisturbed)
    assert len(list(tmp_path.glob("step-*"))) == 2


def test_sigterm_saves_at_once(data, tmp_path, undisturbed):
    attempt(data, tmp_path, lambda: os.kill(os.getpid(), signal.SIGTERM), after=4, seconds=1000)
    resumed = attempt(data, tmp_path, seconds=1000)
    assert len(resumed[0]) == 15
    assert_same_end(resumed, undisturbed)


@pytest.mark.parametrize("damage", ["cut", "zeroed"])
def test_a_damaged_checkpoint_falls_back_to_the_one_before(data, tmp_path, undisturbed, damage):
    attempt(data, tmp_path, crash, after=15)
    newest = checkpoints.newest_first(tmp_path)[0]
    contents = newest.read_bytes()
    rest = bytes(4000) + contents[34_000:] if damage == "zeroed" else b""
    newest.write_bytes(contents[:30_000] + rest)
    resumed = attempt(data, tmp_path, seconds=1000)
    assert len(resumed[0]) == 6
    assert_same_end(resumed, undisturbed)


def test_a_failed_write_keeps_the_last_checkpoint(tmp_path):
    checkpoints.save(tmp_path, 1, {"step": 1})
    limits = resource.getrlimit(resource.RLIMIT_FSIZE)
    resource.setrlimit(resource.RLIMIT_FSIZE, (2**22, limits[1]))
    try:
        with pytest.raises(OSError, match="too large"):
            checkpoints.save(tmp_path, 2, {"step": 2, "weights": torch.zeros(2**21)})
    finally:
        resource.setrlimit(resource.RLIMIT_FSIZE, limits)
    assert checkpoints.load(tmp_path)["step"] == 1
    assert len(list(tmp_path.glob("step-*"))) == 1


def test_a_checkpoint_of_a_newer_format_is_refused(tmp_path):
    checkpoints.save(tmp_path, 1, {"format": 99})
    with pytest.raises(UserError, match="format 99"):
        checkpoints.load(tmp_path)


def test_a_loss_that_is_not_finite_stops_the_run_and_is_never_saved(data, tmp_path):
    learners = translation_learners(data, OPTIMIZER)
    factors = iter([1, 1, torch.inf])

    def objective(models, batch):
        factor = next(factors)
        return {role: factor * loss for role, loss in likelihood(models, batch).items()}

    with pytest.raises(DivergedError, match="by step 3"):
        train(learners, objective, data, TRAINING, LoopOptions(1, tmp_path, checkpoint_seconds=0))
    assert checkpoints.load(tmp_path)["step"] == 2


def test_watching_the_test_set_chooses_nothing(data, tmp_path, undisturbed):
    learners = translation_learners(data, OPTIMIZER, dropout=0.3)
    history = train(learners, DSL, data, TRAINING, LoopOptions(1, tmp_path, watched=["test"]))
    assert {record["step"] for record in history if record["split"] == "test"} == {*range(0, 21, 2)}
    states = {role: learner.state_dict() for role, learner in learners.items()}
    torch.testing.assert_close(states, undisturbed[2], rtol=0, atol=0)


def gradient(data, parts=1, bf16=False):
    losses = Losses(translators(data), DSL)
    Gradients(losses, data.splits["train"], 11, parts, bf16).accumulate(np.arange(11))
    return torch.cat([parameter.grad.flatten() for parameter in losses.parameters()])


@pytest.mark.parametrize("parts", [3, 20])
def test_accumulation_gives_the_whole_batchs_gradient(data, parts):
    torch.testing.assert_close(gradient(data, parts), gradient(data))


def test_bf16_gives_nearly_the_same_gradient(data):
    rough, exact = gradient(data, bf16=True), gradient(data)
    assert 0 < (rough - exact).norm() < 0.03 * exact.norm()


@pytest.mark.parametrize("keep", ["best", "last"])
def test_the_last_weights_can_be_kept_though_earlier_ones_scored_better(
    data, tmp_path, monkeypatch, keep
):
    scores = iter([9, 9, 1, 1])
    monkeypatch.setattr("dualsl.training.loop.validate", lambda *_: next(scores))
    learners = translation_learners(data, Optimizer(rate=0.05))
    training = Training(epochs=1, batch_size=25, validations=2, keep=keep)
    train(learners, likelihood, data, training, LoopOptions(1, tmp_path))
    for learner in learners.values():
        final = learner.model.state_dict()
        same = all(weight.equal(final[name]) for name, weight in learner.best_weights.items())
        assert same == (keep == "last")
