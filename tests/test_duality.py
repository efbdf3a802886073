import pytest
import torch
from hypothesis import given
from hypothesis import strategies as st

from dualsl.data.dataset import Batch
from dualsl.duality import gap
from dualsl.models.model import Model
from dualsl.training.objectives.dual_supervised import DualSupervised
from dualsl.training.objectives.likelihood import likelihood
from dualsl.training.settings import Lambdas


@given(st.integers(2, 6), st.integers(2, 6), st.integers(0, 10_000))
def test_gap_is_zero_for_any_joint_table_and_not_with_marginals_swapped(rows, columns, seed):
    random = torch.Generator().manual_seed(seed)
    joint = torch.rand(rows, columns, generator=random, dtype=torch.float64) + 0.01
    joint /= joint.sum()
    px, py = torch.broadcast_tensors(joint.sum(1, keepdim=True), joint.sum(0, keepdim=True))
    y_given_x, x_given_y = (joint / px).log(), (joint / py).log()
    assert gap(px.log(), y_given_x, py.log(), x_given_y).abs().max() < 1e-12
    assert gap(py.log(), y_given_x, px.log(), x_given_y).abs().max() > 1e-4


LENGTHS = torch.tensor([1, 4, 2, 3, 4, 2])


class Table(Model):
    """P(column | row) for one direction, with a loss scale for each example."""

    def __init__(self, given, predicted, weighted):
        super().__init__()
        self.given, self.predicted = given, predicted
        self.scores = torch.nn.Parameter(torch.randn(4, 4, dtype=torch.float64))
        self.scale = torch.rand(6).double() if weighted else 1.0

    def log_prob(self, batch):
        first = {"x": batch.x[:, 0], "y": batch.y}
        return self.scores.log_softmax(1)[first[self.given], first[self.predicted]]

    def loss_scale(self, batch):
        return self.scale


def problem(weighted):
    models = {"primal": Table("x", "y", weighted), "dual": Table("y", "x", weighted)}
    x = torch.randint(1, 4, (6, 4)) * (torch.arange(4) < LENGTHS[:, None])
    batch = Batch(torch.tensor([7, 2, 5, 0, 9, 3]), x, torch.randint(4, (6,)))
    return models, batch, *(-5 * torch.rand(2, 10, dtype=torch.float64))


def gradients(objective, models, batch):
    total = sum(loss.mean() for loss in objective(models, batch).values())
    return torch.autograd.grad(total, [model.scores for model in models.values()])


@pytest.mark.parametrize("weighted", [False, True])
def test_gradient_is_that_of_algorithm_1(weighted):
    models, batch, log_px, log_py = problem(weighted)
    lambdas = Lambdas(xy=0.3, yx=0.07, over_squared_length=weighted)
    factor = LENGTHS.double() ** -2 if weighted else 1
    ours = gradients(DualSupervised(log_px, log_py, lambdas), models, batch)
    for model, strength, gradient in zip(models.values(), (0.3, 0.07), ours, strict=True):
        forward, backward = (each.log_prob(batch) for each in models.values())
        duality = (log_px[batch.rows] + forward - log_py[batch.rows] - backward) ** 2
        loss = (-model.scale * model.log_prob(batch) + strength * factor * duality).mean()
        torch.testing.assert_close(gradient, torch.autograd.grad(loss, model.scores)[0])


def test_lambda_zero_is_separate_training():
    models, batch, log_px, log_py = problem(weighted=True)
    lambdas = Lambdas(xy=0, yx=0, over_squared_length=True)
    joint = gradients(DualSupervised(log_px, log_py, lambdas), models, batch)
    torch.testing.assert_close(joint, gradients(likelihood, models, batch), rtol=0, atol=0)


def test_the_placebo_weighs_each_example_by_the_gap_that_it_draws():
    models, batch, log_px, log_py = problem(weighted=False)
    placebo = DualSupervised(log_px, log_py, Lambdas(xy=0.3, yx=0.07), placebo=torch.tensor([2.5]))
    ours = gradients(placebo, models, batch)
    forward, backward = (each.log_prob(batch) for each in models.values())
    loss = (-(1 - 0.6 * 2.5) * forward - (1 + 0.14 * 2.5) * backward).mean()
    torch.testing.assert_close(ours, torch.autograd.grad(loss, [m.scores for m in models.values()]))
