import pytest
import torch
from hypothesis import given
from hypothesis import strategies as st

from dualsl.data.dataset import Batch
from dualsl.duality import gap
from dualsl.models.model import Model
from dualsl.training.objectives.dual_supervised import DualSupervised
from dualsl.training.objectives.likelihood import likelihood


@given(st.integers(2, 6), st.integers(2, 6), st.integers(0, 10_000))
def test_gap_is_zero_for_any_joint_table_and_not_with_marginals_swapped(rows, columns, seed):
    random = torch.Generator().manual_seed(seed)
    joint = torch.rand(rows, columns, generator=random, dtype=torch.float64) + 0.01
    joint /= joint.sum()
    px, py = torch.broadcast_tensors(joint.sum(1, keepdim=True), joint.sum(0, keepdim=True))
    y_given_x, x_given_y = (joint / px).log(), (joint / py).log()
    assert gap(px.log(), y_given_x, py.log(), x_given_y).abs().max() < 1e-12
    assert gap(py.log(), y_given_x, px.log(), x_given_y).abs().max() > 1e-4


class Table(Model):
    """P(column | row) for one direction, with a loss scale and a λ factor for each example."""

    def __init__(self, given, predicted, weighted):
        super().__init__()
        self.given, self.predicted = given, predicted
        self.scores = torch.nn.Parameter(torch.randn(4, 4, dtype=torch.float64))
        self.scale, self.factor = torch.rand(2, 6).double() if weighted else (1.0, 1.0)

    def log_prob(self, batch):
        return self.scores.log_softmax(1)[
            getattr(batch, self.given), getattr(batch, self.predicted)
        ]

    def loss_scale(self, batch):
        return self.scale

    def lambda_factor(self, batch):
        return self.factor


def problem(weighted):
    models = {"primal": Table("x", "y", weighted), "dual": Table("y", "x", weighted)}
    batch = Batch(torch.tensor([7, 2, 5, 0, 9, 3]), torch.randint(4, (6,)), torch.randint(4, (6,)))
    return models, batch, *(-5 * torch.rand(2, 10, dtype=torch.float64))


def gradients(objective, models, batch):
    total = sum(loss.mean() for loss in objective(models, batch).values())
    return torch.autograd.grad(total, [model.scores for model in models.values()])


@pytest.mark.parametrize("weighted", [False, True])
def test_gradient_is_that_of_algorithm_1(weighted):
    models, batch, log_px, log_py = problem(weighted)
    ours = gradients(DualSupervised(log_px, log_py, 0.3, 0.07), models, batch)
    for model, strength, gradient in zip(models.values(), (0.3, 0.07), ours, strict=True):
        forward, backward = (each.log_prob(batch) for each in models.values())
        duality = (log_px[batch.rows] + forward - log_py[batch.rows] - backward) ** 2
        loss = (-model.scale * model.log_prob(batch) + strength * model.factor * duality).mean()
        torch.testing.assert_close(gradient, torch.autograd.grad(loss, model.scores)[0])


def test_lambda_zero_is_separate_training():
    models, batch, log_px, log_py = problem(weighted=True)
    joint = gradients(DualSupervised(log_px, log_py, 0.0, 0.0), models, batch)
    torch.testing.assert_close(joint, gradients(likelihood, models, batch), rtol=0, atol=0)


def test_the_placebo_weighs_each_example_by_another_ones_gap():
    models, batch, log_px, log_py = problem(weighted=False)
    ours = gradients(DualSupervised(log_px, log_py, 0.3, 0.07, placebo=True), models, batch)
    forward, backward = (each.log_prob(batch) for each in models.values())
    gaps = (log_px[batch.rows] + forward - log_py[batch.rows] - backward).detach()
    others = gaps[[5, 0, 1, 2, 3, 4]]
    loss = (-(1 - 0.6 * others) * forward - (1 + 0.14 * others) * backward).mean()
    torch.testing.assert_close(ours, torch.autograd.grad(loss, [m.scores for m in models.values()]))
