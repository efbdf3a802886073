"""From CIFAR-10, generated shapes or a folder for each class, to arrays of images and labels."""

import math
from concurrent.futures import ThreadPoolExecutor
from functools import partial
from pathlib import Path
from typing import Any

import numpy as np

from dualsl import prepared
from dualsl.readers import pictures
from dualsl.tasks import labelled
from dualsl.tasks.images import cifar, generated

GENERATED_SIDE = 8


def prepare(settings: dict, files: dict[str, Path], label: str, folder: Path) -> None:
    if settings["corpus"] == "generated":
        facts = prepared.uniform_classes(generated.CLASSES)
        splits = {
            name: generated.generate(count, GENERATED_SIDE, random)
            for name, (count, random) in prepared.draws(settings["generated"]).items()
        }
    elif settings["corpus"] == "files":
        splits, facts = read_folders(settings, files)
    else:
        facts = prepared.uniform_classes(cifar.CLASSES)
        official = cifar.read_cifar(list(files.values()))
        images, labels = official["train"]
        parts = prepared.hold_out(len(labels), settings["held_out"])
        splits = {name: (images[rows], labels[rows]) for name, rows in parts.items()}
        splits["test"] = official["test"]
    for name, columns in splits.items():
        for side, values in zip(prepared.SIDES, columns, strict=True):
            prepared.write_array(folder, name, side, values)
    counts = {name: len(labels) for name, (_, labels) in splits.items()}
    prepared.write_description(folder, label, counts, shape=splits["train"][0].shape[1:], **facts)


def read_folders(settings: dict, files: dict[str, Path]) -> tuple[dict, dict[str, Any]]:
    listed = {name: labelled.class_folders(path, pictures.ENDINGS) for name, path in files.items()}
    classes = labelled.Classes.found_in((label for _, label in listed["train"][0]), files["train"])
    # All headers first, so that a file past the limit is refused before any is decoded.
    sides = {name: [longer_side(path) for path, _ in own] for name, (own, _) in listed.items()}
    side = min(settings["size"], max(8, 4 * math.ceil(max(sides["train"]) / 4)))
    given = {}
    with ThreadPoolExecutor(settings["threads"]) as pool:
        for name, (examples, _) in listed.items():
            paths, labels = zip(*examples, strict=True)
            images = pool.map(partial(pictures.read_pixels, side=side), paths)
            given[name] = list(zip(images, labels, strict=True))
    splits, facts = labelled.arrange(
        given, files, classes, settings["held_out"], np.ndarray.tobytes
    )
    facts["passed_over"] = sum(others for _, others in listed.values())
    columns = {name: tuple(map(np.array, zip(*own, strict=True))) for name, own in splits.items()}
    return columns, facts


def longer_side(path: Path) -> int:
    with pictures.open_picture(path) as picture:
        return max(picture.size)
