"""From raw Multi30k to 33 BLEU on validation data, with a beam of 5.

Each side trains once, for the epochs of the `small` preset, at a rate that decays to zero. The
clock counts preparation and training. eole gets our prepared tokens, and is charged the time that
they took. There is no ratio unless both sides get there.
"""

import math
import shutil
from pathlib import Path

import numpy as np
from eole_peer import Eole
from sides import BEAM, TRAINED
from workloads import Workload

from dualsl.files import read_json, read_lines
from dualsl.tasks.translation.bleu import tokenised_bleu

TARGET, VALID_BEAM = 33, 5
EOLE_EPOCHS, EOLE_RATE = 5, 0.006
EOLE = Path("eole/trained")


def seconds_of(folder: Path) -> float:
    return read_json(folder / "provenance.json")["seconds"]


def ours(work: Workload) -> tuple[float, float]:
    shutil.rmtree(Path("results", work.preset, "checkpoints"))  # or an old time would be restored
    folder = work.run("baseline/primal-seed1")
    shutil.copytree(folder, TRAINED, dirs_exist_ok=True)
    return seconds_of(folder), our_bleu(work, "valid", VALID_BEAM)


def our_bleu(work: Workload, split: str, beam: int) -> float:
    model = work.model("primal", TRAINED)
    model.valid_beam = beam
    return model.validate(work.data.splits[split])


def theirs(eole: Eole) -> tuple[float, float]:
    rows, optimizer = (
        np.arange(len(eole.work.data.splits["train"])),
        eole.work.stage("primal").optimizer,
    )
    training = eole.work.stage("primal").training
    steps = round(EOLE_EPOCHS * math.ceil(len(rows) / training.batch_size))
    trainer = eole.trainer(
        rows,
        steps + 1,
        train_steps=steps,
        batch_size=training.batch_size,
        learning_rate=EOLE_RATE,
        decay_method="cosine",
        warmup_steps=optimizer.warmup,
        weight_decay=optimizer.weight_decay,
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
    return tokenised_bleu(read_lines(eole.folder / "output"), [references]).score


def compare(work: Workload, python: Path) -> dict:
    eole, seconds, notes = Eole(python, work, EOLE), {}, []
    for name, train, side in (("ours", ours, work), ("eole", theirs, eole)):
        seconds[name], bleu = train(side)
        seconds[name] += seconds_of(work.data.folder)
        notes.append(f"{name} {bleu:.2f} BLEU in {seconds[name]:.0f} s")
        print(notes[-1], flush=True)
        if bleu < TARGET:
            seconds[name] = math.nan
    notes.append(
        f"test BLEU at beam {BEAM}: {our_bleu(work, 'test', BEAM):.1f}"
        f" and {their_bleu(eole, 'test', BEAM):.1f}"
    )
    return {"ratio": seconds["eole"] / seconds["ours"], "note": "; ".join(notes)}
