"""The duality loss in your own training loop: a classifier and a generator of points.

The data is generated: three Gaussian clouds. Run it with `python examples/custom_modules.py`.
"""

import torch
from torch import Tensor, nn
from torch.distributions import Normal

import dualsl

CENTRES = torch.tensor([[-1.5, 0.0], [1.5, 0.0], [0.0, 2.0]])


class Classifier(nn.Module):
    def __init__(self) -> None:
        super().__init__()
        self.logits = nn.Sequential(nn.Linear(2, 64), nn.ReLU(), nn.Linear(64, 3))

    def forward(self, x: Tensor, y: Tensor) -> Tensor:
        """log P(y|x), one value a pair."""
        return -nn.functional.cross_entropy(self.logits(x), y, reduction="none")


class Generator(nn.Module):
    def __init__(self) -> None:
        super().__init__()
        self.means = nn.Parameter(torch.zeros(3, 2))

    def forward(self, y: Tensor, x: Tensor) -> Tensor:
        """log P(x|y), one value a pair."""
        return Normal(self.means[y], 1).log_prob(x).sum(1)


def draw(count: int) -> tuple[Tensor, Tensor]:
    y = torch.arange(count) % 3
    return CENTRES[y] + torch.randn(count, 2), y


def log_marginal(x: Tensor) -> Tensor:
    """Known exactly here. For real data, train a density model and freeze it."""
    return (Normal(CENTRES, 1).log_prob(x[:, None]).sum(2).exp().mean(1)).log()


def run(weight: float) -> dict[str, float]:
    """Trains with λ = `weight` on few pairs, and measures on many new ones."""
    torch.manual_seed(0)
    (x, y), (new_x, new_y) = draw(60), draw(3000)
    log_px = dualsl.score_marginal(log_marginal, x.split(20))  # once, before training
    log_py = dualsl.label_log_prob(y)
    primal, dual = Classifier(), Generator()
    optimizer = torch.optim.Adam([*primal.parameters(), *dual.parameters()], lr=0.02)

    for _ in range(100):
        for rows in torch.randperm(len(x)).split(20):
            log_py_given_x, log_px_given_y = primal(x[rows], y[rows]), dual(y[rows], x[rows])
            loss = -log_py_given_x.mean() - log_px_given_y.mean()
            loss += dualsl.duality_loss(
                log_px[rows], log_py_given_x, log_py[rows], log_px_given_y, weight, weight
            )
            optimizer.zero_grad()
            loss.backward()
            optimizer.step()

    with torch.no_grad():
        marginals = log_marginal(new_x), dualsl.label_log_prob(new_y)
        gaps = dualsl.gap(marginals[0], primal(new_x, new_y), marginals[1], dual(new_y, new_x))
        wrong = primal.logits(new_x).argmax(1) != new_y
    return {"error": 100 * wrong.float().mean().item(), "duality": gaps.square().mean().item()}


if __name__ == "__main__":
    for name, weight in (("control", 0.0), ("DSL", 1.0)):
        figures = run(weight)
        print(f"{name:8} error {figures['error']:.1f}%, duality loss {figures['duality']:.2f}")
