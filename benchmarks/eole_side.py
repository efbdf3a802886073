"""eole's side of a case, run in eole's own environment.

python eole_side.py train|predict CONFIG.json
"""

import json
import sys
from pathlib import Path

import torch
from eole.config.run import PredictConfig, TrainConfig
from eole.inference_engine import InferenceEnginePY
from eole.train_single import main as run_training
from eole.trainer import Trainer
from turns import Turns


def train(turns: Turns, config: dict, steps: int, tokens: int) -> None:
    """Its own loop, with its data loading, paused after every so many steps."""
    report = Trainer._maybe_report_training

    def after_step(trainer, step, *others):
        if step % steps == 0:
            turns.done(tokens, parameters=sum(p.numel() for p in trainer.model.parameters()))
            turns.wait()
        return report(trainer, step, *others)

    Trainer._maybe_report_training = after_step
    turns.wait()
    run_training(TrainConfig(**config), device_id=-1)
    turns.done(0)


def predict(turns: Turns, config: dict) -> None:
    engine = InferenceEnginePY(PredictConfig(**config))
    turns.serve(lambda: len(engine.infer_file()[2]))


if __name__ == "__main__":
    torch.set_flush_denormal(True)
    {"train": train, "predict": predict}[sys.argv[1]](
        Turns(), **json.loads(Path(sys.argv[2]).read_bytes())
    )
