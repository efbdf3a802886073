"""Settings that the text tasks share."""

from typing import Annotated, Self

from pydantic import Field, PositiveInt, model_validator

from dualsl.training.settings import Fraction, Strict

VocabularySize = Annotated[int, Field(ge=4, le=1_000_000)]


class LanguageModel(Strict):
    embedding: PositiveInt
    hidden: PositiveInt
    dropout: Fraction = 0.0
    tied: bool = False  # the softmax shares the embedding's matrix
    cutoffs: tuple[
        PositiveInt, ...
    ] = ()  # word ranks at which an adaptive softmax's clusters start

    @model_validator(mode="after")
    def check_cutoffs(self) -> Self:
        if list(self.cutoffs) != sorted(set(self.cutoffs)):
            raise ValueError("cutoffs must rise")
        if self.cutoffs and self.tied:
            raise ValueError("an adaptive softmax cannot be tied: set tied: false or cutoffs: []")
        return self
