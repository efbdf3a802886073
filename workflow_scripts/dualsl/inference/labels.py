"""Dual inference for a classifier: the generator weighs in on the labels that are close."""

import torch
from torch import Tensor

from dualsl.arms import Decoder
from dualsl.data.columns import Arrays
from dualsl.data.dataset import Split
from dualsl.duality import dual_inference
from dualsl.inference.reranker import Reranker, Weights
from dualsl.metrics.metric import Metric
from dualsl.models.classifier import Classifications, labels_of

MOST_CANDIDATES = 3  # each costs a pass of the generator
ALPHAS = [1.0, *(1 / (1 + torch.logspace(-4, 1.5, 56))).tolist()]
TEMPERATURES = torch.logspace(-1, 1.5, 51)
SPARE_REACH = 1.5


class LabelReranker(Reranker):
    """`reach` is by how many nats a label may trail the classifier's choice and be scored."""

    ranks = Classifications

    def choose(
        self, valid: Classifications, decoder: Decoder, metrics: list[Metric], beam: int
    ) -> Weights:
        """By the likelihood of the true labels, which is far less noisy than the error."""
        if decoder == "without partner":
            return {"alpha": 1.0, "reach": 0.0}
        log_py_given_x, labels = valid.scores, labels_of(valid.split)
        opinion = self.second_opinion(valid, torch.inf)
        usable = opinion[0].isfinite().gather(1, labels[:, None])[:, 0]
        candidates = (
            opinion[0][usable]
            .isfinite()
            .byte()
            .topk(min(MOST_CANDIDATES, log_py_given_x.size(1)))[1]
        )

        def loss(alpha: float) -> float:
            scores = combine(log_py_given_x, opinion, alpha)[usable]
            leads = scores.gather(1, candidates) - scores.gather(1, labels[usable, None])
            return (TEMPERATURES[:, None, None] * leads).logsumexp(2).sum(1).min().item()

        alpha = min(ALPHAS, key=loss)
        winners = combine(log_py_given_x, opinion, alpha).argmax(1, keepdim=True)
        overturned = (log_py_given_x.amax(1) - log_py_given_x.gather(1, winners)[:, 0]).max().item()
        return {"alpha": alpha, "reach": SPARE_REACH * overturned}

    def rerank(self, outputs: Classifications, weights: Weights) -> Classifications:
        opinion = self.second_opinion(outputs, weights["reach"])
        scores = combine(outputs.scores, opinion, weights["alpha"])
        return outputs.with_choice(scores=scores.log_softmax(1))

    def second_opinion(self, outputs: Classifications, reach: float) -> tuple[Tensor, Tensor]:
        """log P(x|y) and log P(y) over the root of x's length, each [examples, classes].

        The first is −inf for labels that are no candidates, and 0 for one without a rival.
        """
        log_py_given_x, split = outputs.scores, outputs.split
        best, labels = log_py_given_x.topk(min(MOST_CANDIDATES, log_py_given_x.size(1)))
        close = best[:, :1] - best < reach
        log_px_given_y = torch.full_like(log_py_given_x, -torch.inf).scatter_(1, labels[:, :1], 0)
        rows, places = (close & (close.sum(1, keepdim=True) > 1)).nonzero(as_tuple=True)
        asked = labels[rows, places]
        if len(rows):
            x, y = split.x.select(rows.numpy()), Arrays(asked.numpy(), split.y.device)
            pairs = Split("candidates", x, y, lambda side, row: split.text(side, int(rows[row])))
            log_px_given_y[rows, asked] = self.model("dual").score(pairs)
        scale = torch.tensor(split.x.lengths)[:, None].rsqrt()
        return log_px_given_y * scale, torch.tensor(outputs.target.class_prior).log() * scale


def combine(log_py_given_x: Tensor, opinion: tuple[Tensor, Tensor], alpha: float) -> Tensor:
    return dual_inference(log_py_given_x, *opinion, alpha).where(opinion[0].isfinite(), -torch.inf)
