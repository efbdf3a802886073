import copy

import pytest
import torch

from dualsl.metrics.built_in import bleu
from dualsl.models.model import Model
from dualsl.training.learner import Learner
from dualsl.training.schedule import Plateau, learning_rate
from dualsl.training.settings import Optimizer


class Toy(Model):
    def __init__(self):
        super().__init__()
        self.embedding, self.linear = torch.nn.Embedding(3, 4), torch.nn.Linear(4, 2)

    def backward(self):
        self.linear(self.embedding(torch.arange(3))).square().sum().backward()


def toy_learner(**settings):
    return Learner(Toy(), Optimizer(**settings), bleu, target=None)


@pytest.mark.parametrize(
    ("settings", "kind", "options"),
    [
        ({"weight_decay": 0.1}, torch.optim.AdamW, {"betas": (0.9, 0.98), "weight_decay": 0.1}),
        ({"name": "sgd"}, torch.optim.SGD, {}),
        (
            {"name": "sgd", "momentum": 0.9, "nesterov": True, "weight_decay": 0.1},
            torch.optim.SGD,
            {"momentum": 0.9, "nesterov": True, "weight_decay": 0.1},
        ),
        ({"name": "adadelta"}, torch.optim.Adadelta, {"rho": 0.95}),
    ],
)
def test_updates_equal_torchs_optimisers(settings, kind, options):
    learner = toy_learner(rate=0.1, clip=0.5, schedule="constant", **settings)
    twin = copy.deepcopy(learner.model)
    optimiser = kind(twin.parameters(), lr=0.1, **options)
    for step in range(4):
        learner.model.backward()
        learner.step(step, 4)
        optimiser.zero_grad()
        twin.backward()
        torch.nn.utils.clip_grad_norm_(twin.parameters(), 0.5)
        optimiser.step()
    torch.testing.assert_close(learner.model.state_dict(), twin.state_dict())


@pytest.mark.parametrize(
    ("settings", "rates"),
    [
        ({"warmup": 2}, [0.5, 1, 1, 0.75, 0.5, 0.25]),
        ({"schedule": "exponential", "factor": 0.9}, [1, 0.9, 0.81, 0.729, 0.6561, 0.59049]),
        (
            {"schedule": "milestones", "milestones": [3, 5], "factor": 0.1}
            | {"warmup": 1, "warmup_rate": 0.2},
            [0.2, 1, 1, 0.1, 0.1, 0.01],
        ),
    ],
)
def test_schedules(settings, rates):
    optimizer = Optimizer(rate=1, **settings)
    assert [learning_rate(optimizer, step, 6, 0) for step in range(6)] == pytest.approx(rates)


def trace(scores, **settings):
    optimizer, plateau, states = Optimizer(rate=0.2, schedule="plateau", **settings), Plateau(), []
    for score in scores:
        plateau.observe(score, optimizer)
        rate = round(learning_rate(optimizer, 0, 1, plateau.decays), 6)
        states.append("stop" if plateau.finished else (rate, "frozen") if plateau.frozen else rate)
    return states


def test_the_paper_halves_on_a_stall_then_freezes_then_stops():
    states = trace([20, 19, 19, 21, 21, 20, 20, 20, 20, 20], patience=2, freeze_embeddings=True)
    assert states == [0.2, 0.2, 0.1, 0.1, 0.1, 0.05, 0.05, *[(0.05, "frozen")] * 2, "stop"]


def test_sentiment_lowers_its_rate_once():
    assert trace([1, 0, 2, 0], patience=1, factor=0.1, max_decays=1) == [0.2, 0.02, 0.02, "stop"]


def test_frozen_embeddings_stay_while_the_rest_learns():
    learner = toy_learner(rate=0.1, weight_decay=0.1)
    before = copy.deepcopy(learner.model)
    learner.plateau.frozen = True
    learner.model.backward()
    learner.step(0, 1)
    assert learner.model.embedding.weight.equal(before.embedding.weight)
    assert not learner.model.linear.weight.equal(before.linear.weight)


def test_the_moving_average_at_the_best_score_is_what_is_kept():
    learner = toy_learner(rate=0.1, average=0.75)
    weights = [learner.model.linear.weight.clone()]
    for step, score in enumerate([30, 20]):
        learner.model.backward()
        learner.step(step, 2)
        learner.observe(score)
        weights.append(learner.model.linear.weight.clone())
    expected = 0.75 * weights[0] + 0.25 * weights[1]
    torch.testing.assert_close(learner.best_weights["linear.weight"], expected)


def test_embeddings_have_a_rate_of_their_own():
    learner = toy_learner(name="sgd", rate=0.1, embedding_rate=3)
    learner.model.backward()
    rates = {"embedding.weight": 0.3, "linear.weight": 0.1, "linear.bias": 0.1}
    expected = {name: p - rates[name] * p.grad for name, p in learner.model.named_parameters()}
    learner.step(0, 1)
    torch.testing.assert_close(learner.model.state_dict(), expected)


@pytest.mark.parametrize("clip", [None, 0.5])
def test_gradients_are_scaled_before_they_are_clipped(clip):
    learner = toy_learner(name="sgd", rate=0.1, gradient_scale=250, clip=clip)
    learner.model.backward()
    before = torch.cat([p.detach().flatten() for p in learner.parameters])
    gradient = torch.cat([p.grad.flatten() for p in learner.parameters])
    learner.step(0, 1)
    after = torch.cat([p.detach().flatten() for p in learner.parameters])
    scale = clip / gradient.norm() if clip else 250
    torch.testing.assert_close(after, before - 0.1 * scale * gradient)
