"""From a public set, generated shapes or a folder for each class, to images and labels."""

import math
from concurrent.futures import ThreadPoolExecutor
from functools import partial
from pathlib import Path
from typing import Any

import numpy as np

from dualsl.data import labelled, prepared
from dualsl.data.corpus import Preparation
from dualsl.data.groups import digest_images
from dualsl.data.images import cifar, fashion_mnist, generated
from dualsl.data.images.corpus import LabelledImages
from dualsl.data.labelled import Examples
from dualsl.data.readers import pictures
from dualsl.data.readers.folders import list_splits
from dualsl.errors import UserError

GENERATED_SIDE = 8


def prepare(corpus: LabelledImages, job: Preparation) -> None:
    read = read_folders if corpus.corpus == "files" else read_corpus
    splits, facts = read(corpus, job)
    splits["train"], _ = labelled.sample(splits["train"], corpus.train_size, facts)
    for name, examples in splits.items():
        prepared.write_array(job.folder, name, "x", np.asarray(examples.items))
        prepared.write_array(job.folder, name, "y", examples.labels)
    facts |= labelled.record_overlap(job, splits)
    counts = {name: len(examples.labels) for name, examples in splits.items()}
    prepared.write_description(
        job.folder, job.label, counts, shape=splits["train"].items[0].shape, **facts
    )


def read_corpus(corpus: LabelledImages, job: Preparation) -> tuple[dict[str, Examples], dict]:
    if corpus.corpus == "generated":
        names: tuple[str, ...] = generated.CLASSES
        splits = {
            name: generated.generate(count, GENERATED_SIDE, random)
            for name, (count, random) in prepared.draws(corpus.generated.model_dump()).items()
        }
    else:
        if corpus.corpus == "fashion_mnist":
            names, official = fashion_mnist.CLASSES, fashion_mnist.read(job.files)
        else:
            names, official = cifar.CLASSES, cifar.read_cifar(list(job.files.values()))
        images, labels = official["train"]
        parts = prepared.hold_out(len(labels), corpus.held_out)
        splits = {name: (images[rows], labels[rows]) for name, rows in parts.items()}
        splits["test"] = official["test"]
    facts = prepared.uniform_classes(names) | {"range": None}
    return {name: Examples(x, y, digest_images(x)) for name, (x, y) in splits.items()}, facts


def read_folders(corpus: LabelledImages, job: Preparation) -> tuple[dict[str, Examples], dict]:
    files = job.files
    listings = list_splits(files, pictures.ENDINGS)
    paths = {name: [path for path, _ in listing.examples] for name, listing in listings.items()}
    labels = {name: [label for _, label in listing.examples] for name, listing in listings.items()}
    classes = labelled.Classes.found_in(labels["train"], job)
    images, facts = read_images(paths, corpus.size, job)
    given = {
        name: Examples(
            images[name],
            labelled.number_labels(labels[name], classes, files.get(name, files["train"])),
            digest_images(images[name]),
        )
        for name in listings
    }
    splits, arranged = labelled.arrange(given, classes, corpus.held_out, files["train"])
    facts["passed_over"] = sum(listing.passed_over for listing in listings.values())
    facts["preview"] = [
        [describe(paths["train"][row], images["train"][row]), classes.names[label]]
        for row in labelled.preview_rows(given["train"].labels)
        for label in [given["train"].labels[row]]
    ]
    return splits, facts | arranged


def describe(path: Path, pixels: np.ndarray) -> str:
    return f"{Path(*path.parts[-3:])}, with values from {pixels.min()} to {pixels.max()}"


def read_images(
    paths: dict[str, list[Path]], size: int, job: Preparation
) -> tuple[dict[str, list[np.ndarray]], dict[str, Any]]:
    """The training images decide the side and, unless a `start` does, the range and channels."""
    start = job.start_facts
    # All headers first, so that a file past the limit is refused before any is decoded.
    sides = {name: list(map(pictures.longer_side, files)) for name, files in paths.items()}
    side = min(size, max(8, 4 * math.ceil(max(sides["train"]) / 4)))
    with ThreadPoolExecutor(job.threads) as pool:
        read = partial(pictures.read_picture, side=side)
        squares = {name: list(pool.map(read, files)) for name, files in paths.items()}
    black_white = start.get("range") or pictures.shared_range(squares["train"])
    images: dict[str, list[np.ndarray]] = {name: [] for name in paths}
    for name, split_images in images.items():
        for path, square in zip(paths[name], squares.pop(name), strict=True):
            try:
                split_images.append(pictures.to_pixels(square, black_white))
            except UserError as error:
                raise UserError(f"{path}: {error}") from None
    channels = 1 if all(map(pictures.is_grey, images["train"])) else 3
    channels = start["shape"][0] if start else channels
    for split_images in images.values():
        split_images[:] = [pictures.with_channels(pixels, channels) for pixels in split_images]
    return images, {"range": black_white}
