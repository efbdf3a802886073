"""Dual inference for a translator: the beam is ranked again, by both models and the marginal."""

from collections.abc import Iterable, Iterator
from functools import cached_property
from itertools import product
from typing import NamedTuple

import numpy as np
import torch
from torch import Tensor

from dualsl.arms import Decoder
from dualsl.duality import dual_inference
from dualsl.inference.reranker import Reranker, Weights
from dualsl.metrics.metric import Metric
from dualsl.models.text.beam_outputs import Beams, Searched

RESAMPLES = 200
# The values tried of alpha, of the marginal's weight beside the partner's, and of a token's bonus.
ALPHAS = (1, 0.9, 0.8, 0.7, 0.6, 0.5, 0.4, 0.3)
PUBLISHED = (ALPHAS, (1,), (0,))
PER_TOKEN = (ALPHAS, (0, 0.5, 1), (0, -0.4, -0.2, 0.2, 0.4))
SUMMED = (ALPHAS, (0, 0.5, 1), (0, 0.25, 0.5, 0.75, 1, 1.5))


class CandidateScores(NamedTuple):
    """Each [examples, beam]. `model` is −inf where the beam found too few translations."""

    model: Tensor
    partner: Tensor
    marginal: Tensor
    length: Tensor
    source_length: Tensor

    def combined(self, weights: Weights) -> Tensor:
        model, partner, marginal, length, source_length = self
        if weights["per_token"]:
            model, marginal = model / length, marginal / length
            partner, length = partner / source_length, length / source_length
        scores = dual_inference(model, partner, weights["marginal"] * marginal, weights["alpha"])
        return scores + weights["bonus"] * length


class BeamReranker(Reranker):
    ranks = Beams

    @cached_property
    def searched(self) -> dict[str, list[tuple[Searched, CandidateScores]]]:
        """The candidates on which the weights were chosen."""
        return {}

    def choose(self, valid: Beams, decoder: Decoder, metrics: list[Metric], beam: int) -> Weights:
        """Metrics are noisy, so the weights are the mean of the best over resampled sentences."""
        fixed = {"beam": beam, "partner": decoder != "without partner"}
        self.searched[valid.split.name] = list(self.candidates(valid, fixed))
        batches, parts = zip(*self.searched[valid.split.name], strict=True)
        order = np.argsort([row for batch in batches for row in batch.rows])
        scores = CandidateScores(*(torch.cat(column)[order] for column in zip(*parts, strict=True)))
        by_place = list(map(valid.with_choice(beams=batches).at, range(beam)))
        for metric in (metric for metric in metrics if metric.higher_is_better is not None):
            statistics = np.stack(
                list(map(metric.measure, by_place)), 1
            )  # [examples, beam, numbers]
            if (statistics != statistics[:, :1]).any():  # a likelihood cannot tell them apart
                break
        examples = np.arange(len(order))
        counts = np.random.default_rng(0).poisson(size=(RESAMPLES, len(order))).astype(float)

        def picked(weights: Weights) -> np.ndarray:
            return statistics[examples, scores.combined(weights).argmax(1).numpy()]

        def tuned(per_token: bool, grid: tuple) -> Weights:
            def named(point: Iterable[float]) -> Weights:
                names = ("alpha", "marginal", "bonus")
                return fixed | {"per_token": per_token} | dict(zip(names, point, strict=True))

            points = np.array(list(product(*grid)))
            values = np.array([metric.value(counts @ picked(named(point))) for point in points])
            return named(points[(metric.sign * values).argmax(0)].mean(0).round(3).tolist())

        if decoder == "plain":
            return tuned(True, PUBLISHED)
        options = tuned(True, PER_TOKEN), tuned(False, SUMMED)
        return max(options, key=lambda weights: metric.sign * metric.summarise(picked(weights)))

    def rerank(self, outputs: Beams, weights: Weights) -> Beams:
        chosen = []
        for batch, scores in self.searched.get(outputs.split.name) or self.candidates(
            outputs, weights
        ):
            combined, order = scores.combined(weights).sort(descending=True, stable=True)
            ranked = batch.outputs[torch.arange(len(order))[:, None], order]
            chosen.append(batch._replace(outputs=ranked, scores=combined))
        return outputs.with_choice(beams=chosen)

    def candidates(
        self, outputs: Beams, weights: Weights
    ) -> Iterator[tuple[Searched, CandidateScores]]:
        width, decoding = weights["beam"], outputs.decoding
        reusable = decoding.beam == decoding.nbest == width
        partner = self.model("dual" if self.role == "primal" else "primal")
        marginal = self.model(f"marginal_{outputs.target.name}")
        for batch in (
            outputs.beams if reusable else outputs.model.search(outputs.split, width, width)
        ):
            pairs, lengths = outputs.candidate_pairs(batch), outputs.lengths(batch).flatten().cpu()
            columns = (
                batch.scores.flatten().cpu() * lengths,
                partner.score(pairs) if weights["partner"] else 0 * lengths,
                marginal.score(pairs),
                lengths,
                torch.tensor(pairs.side("x" if self.role == "primal" else "y").lengths),
            )
            yield batch, CandidateScores(*(column.float().view(-1, width) for column in columns))
