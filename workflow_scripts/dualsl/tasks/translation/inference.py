"""Dual inference for a translator: the beam is ranked again, by both models and the marginal."""

from collections.abc import Iterable, Iterator, Sequence
from functools import cached_property
from itertools import product
from typing import NamedTuple

import numpy as np
import torch
from torch import Tensor

from dualsl.arms import Recipe
from dualsl.data.dataset import Sequences, Split
from dualsl.data.text.vocabulary import END, PAD
from dualsl.duality import dual_inference
from dualsl.models.model import Outcome
from dualsl.tasks.inference import BaseInference, Weights
from dualsl.tasks.translation.bleu import bleu_statistics
from dualsl.tasks.translation.evaluate import measure
from dualsl.tasks.translation.models import Searched, Translation, Translator
from dualsl.tasks.translation.predict import as_text
from dualsl.totals import bleu_of

RESAMPLES = 200
# The values tried of alpha, of the marginal's weight beside the partner's, and of a token's bonus.
ALPHAS = (1, 0.9, 0.8, 0.7, 0.6, 0.5, 0.4, 0.3)
PUBLISHED = (ALPHAS, (1,), (0,))
PER_TOKEN = (ALPHAS, (0, 0.5, 1), (0, -0.4, -0.2, 0.2, 0.4))
SUMMED = (ALPHAS, (0, 0.5, 1), (0, 0.25, 0.5, 0.75, 1, 1.5))


class Scores(NamedTuple):
    """Each [examples, beam]. `own` is −inf where the beam found too few translations."""

    own: Tensor
    partner: Tensor
    marginal: Tensor
    length: Tensor
    source_length: Tensor

    def best(self, weights: Weights) -> Tensor:
        own, partner, marginal, length, source_length = self
        if weights["per_token"]:
            own, marginal = own / length, marginal / length
            partner, length = partner / source_length, length / source_length
        merits = dual_inference(own, partner, weights["marginal"] * marginal, weights["alpha"])
        return (merits + weights["bonus"] * length).argmax(1)


class Inference(BaseInference):
    roles = ("primal", "dual")

    @cached_property
    def translator(self) -> Translator:
        return self.model(self.role)  # type: ignore[return-value]

    @cached_property
    def searched(self) -> dict[str, list[tuple[Searched, Scores]]]:
        """The candidates on which the weights were chosen."""
        return {}

    def choose(self, valid: Split, recipe: Recipe) -> Weights:
        """BLEU is noisy, so the weights are the mean of the best ones over resampled sentences."""
        fixed = {"beam": self.settings["beam"], "partner": recipe != "alone"}
        self.searched[valid.name] = list(self.candidates(valid, fixed))
        batches, parts = zip(*self.searched[valid.name], strict=True)
        order = np.argsort([row for batch in batches for row in batch.rows])
        scores = Scores(*(torch.cat(column)[order] for column in zip(*parts, strict=True)))
        statistics = self.statistics(valid, batches)
        examples = np.arange(len(valid))
        counts = np.random.default_rng(0).poisson(size=(RESAMPLES, len(valid))).astype(float)

        def picked(weights: Weights) -> np.ndarray:
            return statistics[examples, scores.best(weights).numpy()]

        def tuned(per_token: bool, grid: tuple) -> Weights:
            def named(point: Iterable[float]) -> Weights:
                names = ("alpha", "marginal", "bonus")
                return fixed | {"per_token": per_token} | dict(zip(names, point, strict=True))

            points = np.array(list(product(*grid)))
            bleus = np.array([bleu_of(counts @ picked(named(point))) for point in points])
            return named(points[bleus.argmax(0)].mean(0).round(3).tolist())

        if recipe == "dual":
            return tuned(True, PUBLISHED)
        options = tuned(True, PER_TOKEN), tuned(False, SUMMED)
        return max(options, key=lambda weights: float(bleu_of(picked(weights).sum(0))))

    def statistics(self, split: Split, batches: Sequence[Searched]) -> np.ndarray:
        """BLEU's, of every candidate: [examples, beam, 10]"""
        target, by_place = self.translator.target, []
        references = target.references(split.name)
        for place in range(batches[0].outputs.size(1)):
            own = (each._replace(outputs=each.outputs[:, place:]) for each in batches)
            lines = [target.for_bleu(each.tokens) for each in self.translator.spell(own, False)]
            by_place.append(bleu_statistics(lines, references, target.ignore_case))
        return np.stack(by_place, 1)

    def evaluate(self, split: Split, weights: Weights) -> Outcome:
        return measure(self.translator, self.translate(split, weights), split)

    def predict(self, split: Split, inputs: list, weights: Weights) -> list[str]:
        return as_text(self.translator, self.translate(split, weights), inputs)

    def translate(self, split: Split, weights: Weights) -> list[Translation]:
        chosen = (
            batch._replace(
                outputs=batch.outputs[range(len(batch.rows)), scores.best(weights), None]
            )
            for batch, scores in self.searched.get(split.name) or self.candidates(split, weights)
        )
        return self.translator.spell(chosen, align=True)

    @torch.no_grad()
    def candidates(self, split: Split, weights: Weights) -> Iterator[tuple[Searched, Scores]]:
        partner = "dual" if self.role == "primal" else "primal"
        sides = self.translator.source.side, self.translator.target.side
        beams = self.known_candidates(split)
        if not beams or beams[0].outputs.size(1) != weights["beam"]:
            beams = self.translator.search(split, weights["beam"], keep=weights["beam"])
        for batch in beams:
            shape = batch.outputs.shape[:2]
            sources = [row for row in unpadded(batch.source) for _ in range(shape[1])]
            outputs = unpadded(batch.outputs.flatten(0, 1))
            source, target = (Sequences.of(rows, split.x.device) for rows in (sources, outputs))
            pairs = Split("candidates", **dict(zip(sides, (source, target), strict=True)))
            lengths = torch.tensor(target.lengths)
            columns = (
                batch.merits.flatten().cpu() * lengths,
                self.model(partner).score(pairs) if weights["partner"] else 0 * lengths,
                self.model(f"marginal_{sides[1]}").score(pairs),
                lengths,
                torch.tensor(source.lengths),
            )
            yield batch, Scores(*(column.float().view(shape) for column in columns))


def unpadded(tokens: Tensor) -> list[list[int]]:
    """A place in the beam that stayed empty becomes the end mark alone."""
    return [[token for token in row if token != PAD] or [END] for row in tokens.tolist()]
