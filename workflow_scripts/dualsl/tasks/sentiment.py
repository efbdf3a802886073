"""Labelled text: the primal model classifies a text, and the dual model writes one for a label."""

import math
from typing import Annotated, Any

from pydantic import Field, PositiveFloat

from dualsl.arms import LIKELIHOOD, Arm
from dualsl.data.documents.corpus import LabelledText
from dualsl.models.built_in import LSTMArchitecture, LSTMClassifierArchitecture
from dualsl.strict import Strict
from dualsl.tasks.experiment import Experiment
from dualsl.tasks.stages import TwoOptimizers
from dualsl.training.settings import Training


class Plus(TwoOptimizers):
    contrast: PositiveFloat = 0.5  # the weight of the generator's loss as a classifier
    sharpness: PositiveFloat = 2.0  # times its log-odds, over the root of the text's length
    control_steps: Annotated[float, Field(ge=1)] = 1.7  # for each of `plus`, to fill the same time

    def objective_for(self, arm: Arm) -> tuple[str, dict[str, Any]]:
        if arm.decoder == "without partner":
            return LIKELIHOOD, {}
        return "contrast", {"contrast": self.contrast, "sharpness": self.sharpness}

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
