"""The outputs of any model that searches with a beam, which dual inference can rank again."""

from collections.abc import Iterator
from functools import cached_property
from typing import Any, NamedTuple, Self

import numpy as np
import torch
from torch import Tensor

from dualsl.data.columns import Sequences
from dualsl.data.dataset import Batch, Split
from dualsl.models.model import Candidate, Outputs


def batches_to_search(
    split: Split, side: str, beam: int, at_once: dict[str, tuple[int, int]]
) -> Iterator[Batch]:
    """`at_once` has, by device, the most hypotheses and the most source tokens among them."""
    size, tokens = (max(1, most // beam) for most in at_once[split.x.device.type])
    return split.batches(side, size, tokens)


class Searched(NamedTuple):
    """The beams of one batch."""

    rows: list[int]
    source: Tensor
    outputs: Tensor  # [batch, kept, length] in the model's own tokens, the best first
    scores: Tensor  # [batch, kept], log-probability over length, or that of dual inference


class Beams(Outputs):
    """Each beam's first output."""

    model: Any  # with `search(split, beam, keep)`

    def lengths(self, batch: Searched) -> Tensor:
        """Of each output, in the model's own tokens: [batch, kept]."""
        raise NotImplementedError

    def candidate_text(self, tokens: list[int]) -> str:
        raise NotImplementedError

    def candidate_column(self, candidates: list[list[int]], device: torch.device) -> Sequences:
        """In the data's tokens."""
        raise NotImplementedError

    @cached_property
    def beams(self) -> list[Searched]:
        return list(self.model.search(self.split, self.decoding.beam, self.decoding.nbest))

    @cached_property
    def best(self) -> list[list[int]]:
        by_row = {
            row: output
            for batch in self.beams
            for row, output in zip(batch.rows, batch.outputs[:, 0].tolist(), strict=True)
        }
        return [by_row[row] for row in range(len(by_row))]

    def at(self, place: int) -> Self:
        """The outputs at that place in each beam."""
        return self.with_choice(
            beams=[batch._replace(outputs=batch.outputs[:, place:]) for batch in self.beams]
        )

    def candidates(self, count: int) -> list[list[Candidate]]:
        found: list[list[Candidate]] = [[] for _ in range(len(self.split))]
        for place in range(count):
            answers = self.at(place).answers
            for batch in self.beams:
                for row, score in zip(batch.rows, batch.scores[:, place].tolist(), strict=True):
                    if score > -torch.inf:  # or the beam found too few
                        found[row].append(Candidate(answers[row], score))
        return found

    def candidate_pairs(self, batch: Searched) -> Split:
        """Each source with each output in its beam."""
        rows, candidates = (
            np.repeat(batch.rows, batch.outputs.size(1)),
            batch.outputs.flatten(0, 1).tolist(),
        )
        source = "x" if self.target.name == "y" else "y"
        columns = {
            source: self.split.side(source).select(rows),
            self.target.name: self.candidate_column(candidates, batch.source.device),
        }

        def text(side: str, row: int) -> str:
            if side == source:
                return self.split.text(side, int(rows[row]))
            return self.candidate_text(candidates[row])

        return Split("candidates", columns["x"], columns["y"], text)
