"""Labelled text: the primal model classifies a text, and the dual model writes one for a label."""

import math
from typing import Annotated, Any

from pydantic import Field, PositiveFloat

from dualsl.arms import Arm
from dualsl.data.documents.corpus import LabelledText
from dualsl.models.built_in import LSTMArchitecture, LSTMClassifierArchitecture
from dualsl.strict import Fraction, Strict
from dualsl.tasks.experiment import Experiment
from dualsl.tasks.stages import Synthetic, TwoOptimizers
from dualsl.training.settings import Training


class Plus(TwoOptimizers):
    reads_unpaired = True

    contrast: PositiveFloat = 0.5  # the weight of the generator's loss as a classifier
    sharpness: PositiveFloat = 2.0  # times its log-odds, over the root of the text's length
    control_steps: Annotated[float, Field(ge=1)] = 1.7  # for each of `plus`, to fill the same time
    synthetic: Synthetic = 3  # texts that the models label, for each labelled one
    noise: Fraction = 0.3  # the share of the classifier's words that training replaces

    def objective_for(self, arm: Arm, has_unpaired: bool) -> tuple[str, dict[str, Any]]:
        contrast = self.contrast if arm.decoder == "with partner" else 0.0
        options = {"contrast": contrast, "sharpness": self.sharpness, "noise": self.noise}
        if has_unpaired and self.synthetic:
            return "pseudo_labels", options | {"synthetic": self.synthetic}
        return "contrast", options

    def training_for(self, arm: Arm) -> Training:
        if arm.decoder != "without partner":
            return self.training
        training, factor = self.training, self.control_steps
        counts = training.model_dump(include={"min_steps", "max_steps", "validations"})
        scaled = {name: math.ceil(factor * count) for name, count in counts.items() if count}
        return training.model_copy(update=scaled | {"epochs": factor * training.epochs})


class Evaluation(Strict):
    samples: Annotated[int, Field(ge=1, le=2000)] = 500  # texts written for each label
    length: Annotated[int, Field(ge=1, le=2000)] = 100  # their most tokens
    temperature: PositiveFloat = 0.7


class Settings(Experiment):
    sides = {"x": "text", "y": "labels"}
    architectures = {
        "marginal": LSTMArchitecture,
        "primal": LSTMClassifierArchitecture,
        "dual": LSTMArchitecture,
        "judge": LSTMClassifierArchitecture,
    }
    lambda_over_squared_length = True
    paper_section = "sentiment"

    data: LabelledText
    plus: Plus | None = None
    evaluation: Evaluation = Evaluation()
