"""The raw text of an experiment, split by split, as streams that can be read more than once."""

import heapq
import html
import random
import re
from collections import defaultdict
from collections.abc import Callable, Iterable, Iterator
from itertools import chain, compress, islice
from pathlib import Path

import numpy as np
from xxhash import xxh3_64_intdigest

from dualsl.data import groups, prepared
from dualsl.data.parallel.corpus import ParallelText
from dualsl.data.parallel.generated import LanguagePair
from dualsl.data.readers import sgml
from dualsl.data.readers.column_choice import Columns, are_numbers
from dualsl.data.readers.lines import MAX_LINE_BYTES, aligned, one_line, raw_lines, stream_lines
from dualsl.data.readers.opening import container, ending
from dualsl.data.readers.tables import READERS, select_columns, text_rows
from dualsl.errors import UserError

MAX_HELD_OUT_PAIRS = 100_000
MAX_REFERENCES = 9
OPTIONAL = ("selection", "unpaired")  # of WMT's downloads
QUOTES = dict.fromkeys("’‘", "'") | dict.fromkeys("“”„«»", '"')
TYPOGRAPHIC_QUOTE = re.compile(f"[{''.join(QUOTES)}]")

Pair = tuple[str, str]
NamedLines = tuple[Path, Iterable[str]]
Row = tuple[list[str], list[str]]  # each side's references; the first two are the pair


def plain_quotes(line: str) -> str:
    return TYPOGRAPHIC_QUOTE.sub(lambda quote: QUOTES[quote[0]], line)


def sample_pairs(pairs: Iterable[Pair], count: int) -> list[Pair]:
    """A uniform sample of those with text on both sides, whatever their order."""
    return heapq.nsmallest(
        count, filter(all, pairs), key=lambda pair: xxh3_64_intdigest("\n".join(pair).encode())
    )


class PairReader:
    """`files` is keyed `SPLIT.PART.SIDE.REFERENCE`. Parts are joined; side `xy` is a table."""

    def __init__(self, corpus: ParallelText, files: dict[str, Path]) -> None:
        self.corpus, self.is_wmt = corpus, corpus.corpus in ("wmt", "wmt_sample")
        self.parts: dict[str, dict[str, dict[str, list[Path]]]] = defaultdict(dict)
        for key, path in sorted(files.items()):
            split, part, side, _ = key.split(".")
            optional = corpus.corpus == "wmt" and split in OPTIONAL
            if not optional or container(path).stat().st_size:  # a failed one is an empty file
                self.parts[split].setdefault(part, {}).setdefault(side, []).append(path)
        self.tokenised = "selection" in self.parts
        if self.tokenised:
            self.parts["train"] = self.parts.pop("selection")
        self.made: dict[str, list[Pair]] = generate(corpus) if corpus.corpus == "generated" else {}
        self.drawn: dict[int, str] = {}  # the split of each training row that is held out
        self.sampled: np.ndarray | None = None  # for each pair that could be trained on
        self.columns: list[str] = []  # of the training table, once it has been read

    @property
    def held_out(self) -> list[str]:
        names = sorted({*self.parts, *self.made} - {*prepared.SPLITS, "unpaired"})
        return ["valid", "test", *names]

    def name(self, split: str, side: str) -> str:
        """For messages."""
        parts = self.parts.get(split, {})
        return " + ".join(str((part.get(side) or part["xy"])[0]) for part in parts.values())

    def training(self) -> Iterator[Pair]:
        return self.not_held_out(self.sampled)

    def not_held_out(self, wanted: np.ndarray | None) -> Iterator[Pair]:
        pairs: Iterator[Pair]
        pairs = (pair for row, pair in enumerate(self.pairs("train")) if row not in self.drawn)
        if wanted is not None:
            pairs = compress(filter(all, pairs), wanted)
        x_spelling, y_spelling = map(self.respelling, "xy")
        return ((x_spelling(x), y_spelling(y)) for x, y in pairs) if self.is_wmt else pairs

    def sample(self) -> int:
        """Keeps `train_size` pairs, inside any larger sample. Returns how many it leaves out."""
        if not (size := self.corpus.train_size):
            return 0
        self.sampled = np.zeros(sum(map(all, self.training())), bool)
        self.sampled[prepared.hold_out(len(self.sampled), valid=size)["valid"]] = True
        return max(0, len(self.sampled) - size)

    def respelling(self, side: str) -> Callable[[str], str]:
        """WMT's training text mixes kinds of quotes; its validation sets have only plain ones."""
        chinese = self.corpus.languages["xy".index(side)] == "zh"
        return plain_quotes if self.is_wmt and not chinese else str

    def unpaired(self, side: str) -> Iterator[str]:
        if self.sampled is not None and self.corpus.rest == "unpaired":
            # Each pair gives one side only, so that no text's translation is there.
            column = "xy".index(side)
            rest = islice(self.not_held_out(~self.sampled), column, None, 2)
            yield from (pair[column] for pair in rest)
        for part in self.parts.get("unpaired", {}).values():
            for path in part.get(side, []):
                lines = stream_lines(path, crawled=self.corpus.corpus == "wmt")
                yield from map(self.respelling(side), lines)

    def pairs(self, split: str) -> Iterator[Pair]:
        yield from self.made.get(split, [])
        crawled = self.corpus.corpus == "wmt"
        for part in self.parts.get(split, {}).values():
            if "xy" in part:
                yield from self.table(split, part["xy"][0])
                continue
            lines = aligned([references[0] for references in columns_of(part, crawled)])
            if self.tokenised:
                lines = ((html.unescape(x), html.unescape(y)) for x, y in lines)
            yield from self.corpus.part_of(split, lines)  # type: ignore[misc]

    def table(self, split: str, path: Path) -> Iterator[Pair]:
        if self.corpus.corpus == "tatoeba" and path.name == "cmn.txt":
            for line in filter(str.strip, raw_lines(path, MAX_LINE_BYTES)):
                english, chinese, *_ = line.split("\t")
                yield one_line(english), one_line(chinese)
            return
        table = select_columns(path, Columns(self.corpus.columns, self.corpus.languages))
        if split == "train":
            self.columns = table.names
        yield from text_rows(path, table, MAX_LINE_BYTES)

    def rows(self, split: str) -> list[Row]:
        """A held-out set. Where a side has several references, a seeded pick comes first."""
        pick, rows = random.Random(0), [([x], [y]) for x, y in self.made.get(split, [])]
        for part in self.parts.get(split, {}).values():
            found: Iterable[tuple[str, ...]]
            if "xy" in part:
                found, xs = self.table(split, part["xy"][0]), 1
            else:
                x, y = columns_of(part)
                found, xs = self.corpus.part_of(split, aligned(x + y)), len(x)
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
        return rows

    def refuse_numbers(self) -> None:
        """Row numbers can pass for a language: `id` is Indonesian's code too."""
        for column, (side, code) in enumerate(zip("xy", self.corpus.languages, strict=True)):
            lines = filter(None, (pair[column] for pair in self.pairs("train")))
            if (first := next(lines, "")) and are_numbers(chain([first], lines)):
                where = f" in column '{self.columns[column]}'" if self.columns else ""
                raise UserError(
                    f"{self.name('train', side)}: the {code} side{where} is all numbers, such as"
                    f" {first[:20]}. Give the files of the sentences, or name them with --columns."
                )

    def hold_out(self) -> None:
        """Takes any missing split from the training pairs, in whole groups."""
        names = [name for name in prepared.SPLITS[1:] if name not in {*self.parts, *self.made}]
        if not names:
            return
        texts = chain.from_iterable(self.pairs("train"))
        digests = np.fromiter(map(groups.digest_text, texts), np.uint64).reshape(-1, 2)
        rows = np.flatnonzero((digests != groups.BLANK).all(1))
        if not len(rows):
            raise UserError(f"{self.name('train', 'x')}: no training pair has text on both sides.")
        own_groups, most = groups.find_groups(digests[rows]), self.corpus.held_out
        splits = groups.draw_splits(own_groups, np.zeros(len(rows), np.int8), names, most)
        if not all(map(len, splits.values())):
            raise UserError(
                f"{self.name('train', 'x')}: {len(rows):,} pairs are too few, or too alike, to hold"
                f" out {' and '.join(names)} data. {groups.shortage(own_groups, names, most)}"
            )
        self.drawn = {row: name for name in names for row in rows[splits[name]].tolist()}
        found = defaultdict(list)
        for row, pair in enumerate(self.pairs("train")):
            if row in self.drawn:
                found[self.drawn[row]].append(pair)
        self.made |= {name: sample_pairs(pairs, len(pairs)) for name, pairs in found.items()}


def columns_of(part: dict[str, list[Path]], crawled: bool = False) -> list[list[NamedLines]]:
    """For each side, each file's lines, or each translator's in SGML."""
    sides: list[list[NamedLines]] = [[], []]
    order: dict = {}
    for columns, side in zip(sides, "xy", strict=True):
        for path in part[side]:
            if ending(path) in (".csv", *READERS):
                raise UserError(
                    f"{path} is a table, but two files must be plain text with a sentence on each"
                    " line. Give one table that has both languages, or save each column as text."
                )
            if ending(path) not in sgml.ENDINGS:
                columns.append((path, stream_lines(path, crawled=crawled)))
                continue
            for segments in sgml.read_segments(path):
                order = order or segments  # files may list the same documents in another order
                keys = order if order.keys() == segments.keys() else segments
                columns.append((path, [segments[key] for key in keys]))
    return sides


def generate(corpus: ParallelText) -> dict[str, list[Pair]]:
    languages = LanguagePair("-".join(corpus.languages))
    made = {}
    for split, (count, draws) in prepared.draws(corpus.generated.model_dump()).items():
        samples = (languages.sample(draws) for _ in range(count))
        made[split] = [(languages.spell("x", x), languages.spell("y", y)) for x, y in samples]
    return made
