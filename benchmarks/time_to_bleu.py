"""From raw Multi30k to 33 BLEU on validation data, with a beam of 5.

Each side trains from scratch, at a rate that decays to zero, for the fewest half epochs that get it
there. The clock counts preparation and that run. eole gets our prepared tokens, and is charged the
time that they took.
"""

import math
import shutil
from dataclasses import replace
from pathlib import Path

import numpy as np
from eole_peer import Eole
from sides import BEAM, TRAINED
from workloads import Workload

from dualsl.files import read_json, read_lines
from dualsl.metrics import built_in as metrics
from dualsl.metrics.ngrams import count_ngrams
from dualsl.training.learner import validate

TARGET, VALID_BEAM = 33, 5
FIRST_EPOCHS, MOST_EPOCHS = {"ours": 2, "eole": 3.5}, 7
EOLE_RATE, EOLE_BATCH, EOLE_WARMUP = 0.004, 64, 100  # the best that were tried
EOLE = Path("eole/trained")


def seconds_of(folder: Path) -> float:
    return read_json(folder / "provenance.json")["seconds"]


def ours(work: Workload, epochs: float) -> tuple[float, float]:
    work = replace(work, changes={"primal": {"training": {"epochs": epochs, "validations": 1}}})
    for old in ("checkpoints", f"work/{work.name}/baseline"):  # or an old time would be restored
        shutil.rmtree(Path("results", work.preset, old), ignore_errors=True)
    folder = work.run("baseline/primal-seed1")
    shutil.copytree(folder, TRAINED, copy_function=shutil.copyfile, dirs_exist_ok=True)
    return seconds_of(folder), our_bleu(work, "valid", VALID_BEAM)


def our_bleu(work: Workload, split: str, beam: int) -> float:
    model = work.model("primal", TRAINED)
    model.valid_beam = beam
    return validate(model, work.data.splits[split], metrics.bleu, work.data.sides["y"])


def theirs(eole: Eole, epochs: float) -> tuple[float, float]:
    rows = np.arange(len(eole.work.data.splits["train"]))
    optimizer = eole.work.stage("primal").optimizer
    steps = round(epochs * math.ceil(len(rows) / EOLE_BATCH))
    shutil.rmtree(eole.folder / "model", ignore_errors=True)
    trainer = eole.trainer(
        rows,
        steps + 1,
        train_steps=steps,
        batch_size=EOLE_BATCH,
        learning_rate=EOLE_RATE,
        decay_method="cosine",
        warmup_steps=EOLE_WARMUP,
        weight_decay=optimizer.weight_decay,
        adam_beta1=optimizer.betas[0],
        adam_beta2=optimizer.betas[1],
        save_checkpoint_steps=steps,
    )
    seconds = trainer.take_turn()["seconds"]
    trainer.close()
    return seconds, their_bleu(eole, "valid", VALID_BEAM)


def their_bleu(eole: Eole, split: str, beam: int) -> float:
    references = read_lines(eole.work.data.folder / f"{split}.y.tok.txt")
    translator = eole.translator(split, len(references), beam)
    translator.take_turn()
    translator.close()
    outputs = read_lines(eole.folder / "output")
    return metrics.bleu.summarise(count_ngrams(outputs, [[text] for text in references]))


def compare(work: Workload, python: Path) -> dict:
    eole, seconds, notes = Eole(python, work, EOLE), {}, []
    for name, train, side in (("ours", ours, work), ("eole", theirs, eole)):
        epochs, tried, reached = FIRST_EPOCHS[name], set(), []
        while 0 < epochs <= MOST_EPOCHS and epochs not in tried:
            tried.add(epochs)
            spent, bleu = train(side, epochs)
            spent += seconds_of(work.data.folder)
            notes.append(f"{name} {bleu:.2f} BLEU in {epochs:g} epochs, {spent:.0f} s")
            print(notes[-1], flush=True)
            if bleu >= TARGET:
                reached.append(spent)
            epochs += -0.5 if bleu >= TARGET else 0.5
        seconds[name] = min(reached, default=math.nan)
    notes.append(
        f"test BLEU at beam {BEAM}: {our_bleu(work, 'test', BEAM):.1f}"
        f" and {their_bleu(eole, 'test', BEAM):.1f}"
    )
    return {"ratio": seconds["eole"] / seconds["ours"], "note": "; ".join(notes)}
