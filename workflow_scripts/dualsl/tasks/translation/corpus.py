"""The raw text of an experiment, split by split, as streams that can be read more than once."""

import heapq
import html
import random
from collections import defaultdict
from collections.abc import Iterable, Iterator
from pathlib import Path

from dualsl import prepared
from dualsl.errors import UserError
from dualsl.readers import sgml
from dualsl.readers.lines import MAX_LINE_BYTES, aligned, decode, stream_lines, tidy
from dualsl.readers.opening import container, ending, open_bytes
from dualsl.readers.tables import Columns, read_table
from dualsl.tasks.translation.generated import LanguagePair
from dualsl.tasks.translation.language import MAX_TOKENS

MAX_HELD_OUT_PAIRS = 100_000
MAX_REFERENCES = 9
OPTIONAL = ("selection", "unpaired")  # of WMT's downloads

Pair = tuple[str, str]
Column = tuple[Path, Iterable[str]]
Row = tuple[list[str], list[str]]  # each side's references; the first two are the pair


def lot_of(pair: Pair) -> bytes:
    return prepared.lot("\n".join(pair).encode())


class Corpus:
    """`files` is keyed `SPLIT.PART.SIDE.REFERENCE`. Parts are joined; side `xy` is a table."""

    def __init__(self, settings: dict, files: dict[str, Path]) -> None:
        self.settings = settings
        self.parts: dict[str, dict[str, dict[str, list[Path]]]] = defaultdict(dict)
        for key, path in sorted(files.items()):
            split, part, side, _ = key.split(".")
            optional = settings["corpus"] == "wmt" and split in OPTIONAL
            if not optional or container(path).stat().st_size:  # a failed one is an empty file
                self.parts[split].setdefault(part, {}).setdefault(side, []).append(path)
        self.tokenised = "selection" in self.parts
        if self.tokenised:
            self.parts["train"] = self.parts.pop("selection")
        self.made: dict[str, list[Pair]] = (
            generate(settings) if settings["corpus"] == "generated" else {}
        )
        self.reserved: tuple[set[str], set[str]] = (set(), set())
        self.known: tuple[set[str], set[str]] = (set(), set())  # all that `rows` has given
        self.shared_with_held_out = 0

    @property
    def held_out(self) -> list[str]:
        names = sorted({*self.parts, *self.made} - {*prepared.SPLITS, "unpaired"})
        return ["valid", "test", *names]

    def name(self, split: str, side: str) -> str:
        """For messages."""
        parts = self.parts.get(split, {})
        return " + ".join(str((part.get(side) or part["xy"])[0]) for part in parts.values())

    def training(self) -> Iterator[Pair]:
        xs, ys = self.reserved
        self.shared_with_held_out = 0
        for x, y in self.pairs("train"):
            if x in xs or y in ys:
                self.shared_with_held_out += 1
            else:
                yield x, y

    def unpaired(self, side: str) -> Iterator[str]:
        """Without the sentences of held-out sets, so call `rows` for those first."""
        known = self.known[side == "y"]
        for part in self.parts.get("unpaired", {}).values():
            for path in part.get(side, []):
                lines = stream_lines(path, crawled=self.settings["corpus"] == "wmt")
                yield from (line for line in lines if line and line not in known)

    def pairs(self, split: str) -> Iterator[Pair]:
        yield from self.made.get(split, [])
        crawled = self.settings["corpus"] == "wmt"
        for part in self.parts.get(split, {}).values():
            if "xy" in part:
                yield from self.table(part["xy"][0])
                continue
            for x, y in aligned([own[0] for own in columns_of(part, crawled)]):
                yield (html.unescape(x), html.unescape(y)) if self.tokenised else (x, y)

    def table(self, path: Path) -> Iterator[Pair]:
        if self.settings["corpus"] == "tatoeba" and path.name == "cmn.txt":
            with open_bytes(path) as file:
                for line in filter(bytes.strip, file):
                    english, chinese, *_ = decode(line, str(path)).split("\t")
                    yield tidy(english), tidy(chinese)
            return
        x, y = self.settings["languages"]
        usual = [x, "source", "src", "x"], [y, "target", "tgt", "trg", "y"]
        yield from read_table(
            path, Columns(usual, self.settings["columns"], bare_pairs=True), MAX_LINE_BYTES
        )

    def rows(self, split: str) -> list[Row]:
        """A held-out set. Where a side has several references, a seeded pick comes first."""
        pick, rows = random.Random(0), [([x], [y]) for x, y in self.made.get(split, [])]
        for part in self.parts.get(split, {}).values():
            found: Iterable[tuple[str, ...]]
            if "xy" in part:
                found, xs = self.table(part["xy"][0]), 1
            else:
                x, y = columns_of(part)
                found, xs = aligned(x + y), len(x)
            for row in found:
                first, second = (
                    sorted(lines, key=lambda line: (not line, pick.random()))
                    for lines in (row[:xs], row[xs:])
                )
                rows.append((first, second))
                if len(rows) > MAX_HELD_OUT_PAIRS or max(xs, len(row) - xs) > MAX_REFERENCES:
                    raise UserError(
                        f"{self.name(split, 'x')}: a validation or test set may have at most"
                        f" {MAX_HELD_OUT_PAIRS:,} pairs and {MAX_REFERENCES} references."
                    )
        for known, side in zip(self.known, zip(*rows, strict=True), strict=True):
            known.update(*side)
        return rows

    def hold_out(self) -> None:
        """Takes any missing split from the training pairs. None of its sentences is in another.

        The draw goes by the text, so reordering the files does not change it.
        """
        splits = [name for name in prepared.SPLITS[1:] if name not in {*self.parts, *self.made}]
        if not splits:
            return
        count, wanted = 0, self.settings["held_out"]

        def whole() -> Iterator[Pair]:
            nonlocal count
            for pair in filter(all, self.pairs("train")):
                count += 1
                if max(len(line.encode()) for line in pair) < MAX_TOKENS:  # so it can be decoded
                    yield pair

        xs, ys = self.reserved
        candidates = heapq.nsmallest(20 * wanted, whole(), key=lot_of)
        size = min(wanted, count // 10)
        taken: list[Pair] = []
        for x, y in candidates:
            if x not in xs and y not in ys and len(taken) < size * len(splits):
                taken.append((x, y))
                xs.add(x)
                ys.add(y)
        if len(taken) < len(splits):
            raise UserError(
                f"{self.name('train', 'x')}: {count:,} pairs are too few, or too alike, to hold out"
                " validation and test sets."
            )
        self.made |= {name: taken[start :: len(splits)] for start, name in enumerate(splits)}


def columns_of(part: dict[str, list[Path]], crawled: bool = False) -> list[list[Column]]:
    """For each side, each file's lines, or each translator's in SGML."""
    sides: list[list[Column]] = [[], []]
    order: dict = {}
    for columns, side in zip(sides, "xy", strict=True):
        for path in part[side]:
            if ending(path) not in sgml.ENDINGS:
                columns.append((path, stream_lines(path, crawled=crawled)))
                continue
            for segments in sgml.read_segments(path):
                order = order or segments  # files may list the same documents in another order
                keys = order if order.keys() == segments.keys() else segments
                columns.append((path, [segments[key] for key in keys]))
    return sides


def generate(settings: dict) -> dict[str, list[Pair]]:
    languages = LanguagePair("-".join(settings["languages"]))
    made = {}
    for split, (count, draws) in prepared.draws(settings["generated"]).items():
        samples = (languages.sample(draws) for _ in range(count))
        made[split] = [(languages.spell("x", x), languages.spell("y", y)) for x, y in samples]
    return made
