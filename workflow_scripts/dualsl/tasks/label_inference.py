"""Dual inference for a classifier: the generator weighs in on the labels that are close."""

import torch
from torch import Tensor

from dualsl.arms import Recipe
from dualsl.data.dataset import Arrays, Split
from dualsl.duality import dual_inference
from dualsl.models.classifier import evaluate_labels, labels_of, predicted_names
from dualsl.models.model import Outcome
from dualsl.tasks.inference import BaseInference, Weights

MOST_CANDIDATES = 3  # each costs a pass of the generator
ALPHAS = [1.0, *(1 / (1 + torch.logspace(-4, 1.5, 56))).tolist()]
TEMPERATURES = torch.logspace(-1, 1.5, 51)
SPARE_REACH = 1.5


class Inference(BaseInference):
    """`reach` is by how many nats a label may trail the classifier's choice and be scored."""

    roles = ("primal",)

    def choose(self, valid: Split, recipe: Recipe) -> Weights:
        """By the likelihood of the true labels, which is far less noisy than the error."""
        if recipe == "alone":
            return {"alpha": 1.0, "reach": 0.0}
        own, labels = self.classify(valid), labels_of(valid)
        opinion = self.second_opinion(valid, own, torch.inf)
        usable = opinion[0].isfinite().gather(1, labels[:, None])[:, 0]
        candidates = opinion[0][usable].isfinite().byte().topk(min(MOST_CANDIDATES, own.size(1)))[1]

        def loss(alpha: float) -> float:
            scores = combine(own, opinion, alpha)[usable]
            leads = scores.gather(1, candidates) - scores.gather(1, labels[usable, None])
            return (TEMPERATURES[:, None, None] * leads).logsumexp(2).sum(1).min().item()

        alpha = min(ALPHAS, key=loss)
        winners = combine(own, opinion, alpha).argmax(1, keepdim=True)
        overturned = (own.amax(1) - own.gather(1, winners)[:, 0]).max().item()
        return {"alpha": alpha, "reach": SPARE_REACH * overturned}

    def evaluate(self, split: Split, weights: Weights) -> Outcome:
        return evaluate_labels(self.scores(split, weights).log_softmax(1), split, self.data)

    def predict(self, split: Split, inputs: list, weights: Weights) -> list[str]:
        return predicted_names(self.scores(split, weights), self.data)

    def scores(self, split: Split, weights: Weights) -> Tensor:
        own = self.classify(split)
        return combine(own, self.second_opinion(split, own, weights["reach"]), weights["alpha"])

    def classify(self, split: Split) -> Tensor:
        if (known := self.known_candidates(split)) is not None:
            return known
        return self.model("primal").classify(split)  # type: ignore[operator]

    def second_opinion(self, split: Split, own: Tensor, reach: float) -> tuple[Tensor, Tensor]:
        """log P(x|y) and log P(y) over the root of x's length, each [examples, classes].

        The first is −inf for labels that are no candidates, and 0 for one without a rival.
        """
        best, labels = own.topk(min(MOST_CANDIDATES, own.size(1)))
        close = best[:, :1] - best < reach
        log_px_given_y = torch.full_like(own, -torch.inf).scatter_(1, labels[:, :1], 0)
        rows, places = (close & (close.sum(1, keepdim=True) > 1)).nonzero(as_tuple=True)
        asked = labels[rows, places]
        if known := self.known.get(("dual", split.name)):  # it has scored the data's own pairs
            scored = asked == labels_of(split)[rows]
            log_px_given_y[rows[scored], asked[scored]] = known.log_probs[rows[scored]].float()
            rows, asked = rows[~scored], asked[~scored]
        if len(rows):
            x, y = split.x.select(rows.numpy()), Arrays(asked.numpy(), split.y.device)
            log_px_given_y[rows, asked] = self.model("dual").score(Split("candidates", x, y))
        scale = torch.tensor(split.x.lengths)[:, None].rsqrt()
        return log_px_given_y * scale, torch.tensor(self.data.facts["class_prior"]).log() * scale


def combine(own: Tensor, opinion: tuple[Tensor, Tensor], alpha: float) -> Tensor:
    return dual_inference(own, *opinion, alpha).where(opinion[0].isfinite(), -torch.inf)
