"""Trains the En→De Transformer of the `small` preset alone, and scores it on test_2016_flickr.

Its arguments are further settings for `--config`:

    python benchmarks/transformer.py data=DIR
"""

import subprocess
import sys
from pathlib import Path

import torch

from dualsl.data.dataset import Dataset
from dualsl.files import read_json
from dualsl.metrics import built_in as metrics
from dualsl.models.architecture import from_settings
from dualsl.models.building import build_model
from dualsl.training.learner import validate

WORK = Path("results/small/work/en-de-transformer")
TRAINED = WORK / "baseline/primal-seed1"
BEAM, LEAST_BLEU = 5, 38


def score() -> float:
    record = read_json(TRAINED / "provenance.json")
    data = Dataset(WORK / "prepare/data", torch.device("cpu"))
    settings = record["settings"]["learners"]["primal"]["model"]
    model = build_model(from_settings(settings), "primal", data, TRAINED)
    model.valid_beam = BEAM
    bleu = {
        split.name: validate(model, split, metrics.bleu, data.sides["y"]) for split in data.held_out
    }
    print(f"{sum(each.numel() for each in model.parameters()):,} parameters")
    print(f"trained in {record['seconds'] / 60:.0f} min on {record['threads']} thread(s)")
    print(f"lower-cased tokenised BLEU: valid {bleu['valid']:.2f}, test {bleu['test']:.2f}")
    return bleu["test"]


if __name__ == "__main__":
    config = ["--config", "preset=small", "experiments=[en-de-transformer]", *sys.argv[1:]]
    subprocess.run([sys.executable, "-m", "dualsl", "run", str(TRAINED), *config], check=True)
    if score() < LEAST_BLEU:
        sys.exit(f"below {LEAST_BLEU} BLEU")
