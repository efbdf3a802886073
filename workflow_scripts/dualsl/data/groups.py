"""Splits that share nothing. Examples with a text or an image in common form a group, groups
chain, and each is in one split. Every choice goes by content, never by place in a file.
"""

import re
import unicodedata
from collections.abc import Iterable, Sequence

import numpy as np
from xxhash import xxh3_64_intdigest

from dualsl.data.text.scripts import pattern

# Finished models store these digests, so a change to them is a change of format.
BLANK = 0  # the digest of no text
SPACES_AND_CONTROLS = bytes(range(33))
INVISIBLE = pattern(r"[\s\p{Default_Ignorable_Code_Point}]+")
SELECTORS = re.compile("[\u034f\u180b-\u180f\ufe00-\ufe0f\U000e0100-\U000e01ef]")  # yet "printable"


def digest_text(text: str) -> int:
    """64 bits, the same for texts that differ only in case, spacing, width or invisible marks."""
    if text.isascii():
        text = text.lower()
    else:
        text = unicodedata.normalize("NFKC", text).casefold()
        text = text.replace("ı", "i").replace("i\u0307", "i").replace("’", "'")
        if not text.isprintable() or SELECTORS.search(text):
            text = INVISIBLE.sub("", text)
    content = text.encode().translate(None, SPACES_AND_CONTROLS)
    return xxh3_64_intdigest(content) if content else BLANK


def digest_texts(texts: Sequence[str]) -> np.ndarray:
    return np.fromiter(map(digest_text, texts), np.uint64, len(texts))


def digest_images(images: Iterable[np.ndarray]) -> np.ndarray:
    return np.fromiter((xxh3_64_intdigest(image.tobytes()) for image in images), np.uint64)


def find_groups(digests: np.ndarray) -> np.ndarray:
    """[examples, 1 or 2] → each example's group. They are numbered in a fixed random order."""
    distinct, contents = np.unique(digests, return_inverse=True)
    contents = contents.reshape(digests.shape)
    if digests.shape[1] == 1:
        return contents[:, 0]
    from scipy.sparse import coo_array
    from scipy.sparse.csgraph import connected_components

    links = coo_array((np.ones(len(contents), bool), tuple(contents.T)), (len(distinct),) * 2)
    count, components = connected_components(links, directed=False)
    keys = np.zeros(count, np.uint64)
    np.add.at(keys, components, distinct)  # overflows, so that no size of group comes first
    return keys.argsort().argsort()[components[contents[:, 0]]]


def number_examples(sources: list[str], ignore_case: bool) -> np.ndarray:
    """Each row's example, in order of first appearance. Blank sources have nothing in common."""
    numbers: dict[str | int, int] = {}
    keys = (source.casefold() if ignore_case else source for source in sources)
    return np.array([numbers.setdefault(key or row, len(numbers)) for row, key in enumerate(keys)])


def split_size(examples: int, most: int) -> int:
    return min(most, max(1, examples // 10))


def draw_splits(
    groups: np.ndarray, labels: np.ndarray, names: Sequence[str], most: int
) -> dict[str, np.ndarray]:
    """The rows of each named split, and of `train`. A split may come out empty.

    Each takes the same share of each class, and at least one group of it where one can be spared.
    """
    size, sizes = split_size(len(groups), most), np.bincount(groups)
    names = sorted(names)  # `test` before `valid`, for a class that can spare only one group
    split_of = np.full(len(sizes), -1, np.int8)
    for class_groups in groups_by_class(groups, labels):
        quota = max(1, round(sizes[class_groups].sum() * size / len(groups)))
        rooms, spare = [quota] * len(names), len(class_groups) - 1
        for group in class_groups[sizes[class_groups] <= quota]:
            if not (spare and any(rooms)):
                break
            if sizes[group] <= rooms[split := rooms.index(max(rooms))]:
                split_of[group] = split
                rooms[split] -= sizes[group]
                spare -= 1
        # A rare class may have no group as small as its quota.
        left = class_groups[(split_of[class_groups] < 0) & (sizes[class_groups] <= size)]
        smallest = left[np.argsort(sizes[left], kind="stable")][:spare]
        lacking = [split for split, room in enumerate(rooms) if room == quota]
        for split, group in zip(lacking, smallest, strict=False):
            split_of[group] = split
    return {
        name: np.flatnonzero(split_of[groups] == split)
        for split, name in enumerate(["train", *names], -1)
    }


def groups_by_class(groups: np.ndarray, labels: np.ndarray) -> list[np.ndarray]:
    """A group with several labels counts for the rarest."""
    rarity = np.bincount(labels).argsort(kind="stable").argsort()
    classes = np.full(groups.max() + 1, len(rarity))
    np.minimum.at(classes, groups, rarity[labels])
    order = np.argsort(classes, kind="stable")
    return np.split(order, np.flatnonzero(np.diff(classes[order])) + 1)


def shortage(groups: np.ndarray, names: Sequence[str], most: int) -> str:
    """Why `draw_splits` left a split empty."""
    sizes = np.bincount(groups)
    return (
        f"That takes at least {len(names) + 1} that have nothing in common, and a held-out split"
        f" has room for {split_size(len(groups), most):,}. Here they form {len(sizes):,} groups, of"
        f" {sizes.min():,} to {sizes.max():,}. Add data, or give --valid and --test."
    )
