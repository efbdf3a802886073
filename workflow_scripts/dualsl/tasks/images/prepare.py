"""From CIFAR-10, or generated shapes, to arrays of images and labels."""

from pathlib import Path

from dualsl import prepared
from dualsl.tasks.images import cifar, generated

GENERATED_SIDE = 8


def prepare(settings: dict, files: dict[str, Path], label: str, folder: Path) -> None:
    classes: tuple[str, ...]
    if settings["corpus"] == "generated":
        classes = generated.CLASSES
        splits = {
            name: generated.generate(count, GENERATED_SIDE, random)
            for name, (count, random) in prepared.draws(settings["generated"]).items()
        }
    else:
        classes = cifar.CLASSES
        official = cifar.read_cifar(list(files.values()))
        images, labels = official["train"]
        parts = prepared.hold_out(len(labels), settings["held_out"])
        splits = {name: (images[rows], labels[rows]) for name, rows in parts.items()}
        splits["test"] = official["test"]
    for name, columns in splits.items():
        for side, values in zip(prepared.SIDES, columns, strict=True):
            prepared.write_array(folder, name, side, values)
    counts = {name: len(labels) for name, (_, labels) in splits.items()}
    prepared.write_description(folder, label, counts, **prepared.uniform_classes(classes))
