"""Which two columns of a table to read, and where its header is."""

import re
from collections.abc import Iterable, Iterator, Sequence
from dataclasses import dataclass
from itertools import islice, product
from typing import Any, NamedTuple

from dualsl.data.readers.lines import single_spaced
from dualsl.data.text.language_tags import language_of
from dualsl.errors import UserError

HEADER_WITHIN = 20  # rows that are not blank
HEAD_ROWS = 50  # whose content helps to choose among columns
NAME = re.compile(r"\s*(\S+\s+){0,3}\S*[^\s.!?。！？]\s*")  # what a header's cell may look like
NUMBER = re.compile(r"\s*[-+−]?[\d.,]*\d(e[-+]?\d+)?\s*", re.IGNORECASE)
IDENTIFIER = re.compile(r"(?=.*\d)[!-~]+|https?://\S+")
HINT = "Name the two to read with --columns (data.columns); without a header, give 1 2."

# The names that each column may have, in ranks from the strongest evidence to the weakest.
TEXT_NAMES = (["text"], ["review", "sentence", "content", "comment", "document", "message"], ["x"])
LABEL_NAMES = (["label"], ["labels", "class", "sentiment", "category", "target"], ["y"])
SOURCE_NAMES = (["source", "src"], ["x"])
TARGET_NAMES = (["target", "tgt", "trg"], ["y"])

Row = tuple[int, Any, Any]  # its number, and the two cells
Grid = dict[int, list[str]]  # the first rows that are not blank, by how many lines come before


class Selection(NamedTuple):
    """Two columns of a table."""

    names: list[str]
    rows: Iterator[Row]
    class_names: Sequence[str] = ()  # what the second column's numbers stand for


class Candidate(NamedTuple):
    place: int
    rank: int  # of its name; 0 is the strongest evidence
    parent: str  # `translation`, for `translation.en`


def spellings_of(tag: str) -> list[str]:
    return [tag.casefold(), *(re.sub("[-_]", mark, tag.casefold()) for mark in "-_")]


def are_numbers(cells: Iterable[Any]) -> bool:
    """Whether there is nothing else, blanks apart."""
    return all(cell in (None, "") or NUMBER.fullmatch(str(cell)) for cell in cells)


def are_identifiers(cells: Iterable[Any]) -> bool:
    """Numbers, codes such as `doc_86a`, or links."""
    return all(cell in (None, "") or IDENTIFIER.fullmatch(str(cell).strip()) for cell in cells)


@dataclass
class Columns:
    """Text in two `languages` or, without those, a text and its label."""

    chosen: Sequence[str] | None  # by the user: names, or positions from 1
    languages: Sequence[str] = ()

    @property
    def positions(self) -> list[int] | None:
        if self.chosen and all(name.isdecimal() and int(name) for name in self.chosen):
            return [int(name) - 1 for name in self.chosen]
        return None

    def names(self, side: int) -> Sequence[Sequence[str]]:
        if self.chosen and not self.positions:
            return [[single_spaced(self.chosen[side]).casefold()]]
        if self.languages:
            return [spellings_of(self.languages[side]), *(SOURCE_NAMES, TARGET_NAMES)[side]]
        return (TEXT_NAMES, LABEL_NAMES)[side]

    def candidates(self, header: Sequence[str], side: int) -> list[Candidate]:
        names, found = self.names(side), []
        for place, cell in enumerate(header):
            whole = single_spaced(cell).casefold()
            parent, _, name = whole.rpartition(".")
            if ranks := [
                rank
                for rank, spellings in enumerate(names)
                if whole in spellings or name in spellings
            ]:
                found.append(Candidate(place, 2 * ranks[0], parent))
            elif self.names_language(name, side):  # weaker only than the very tag that was given
                found.append(Candidate(place, 1, parent))
        return found

    def names_language(self, name: str, side: int) -> bool:
        """As `eng` and `English` do for `en`."""
        if not self.languages or (self.chosen and not self.positions) or " " in name:
            return False
        if re.search("[-_]", name) and re.search("[-_]", self.languages[side]):
            return False  # `pt_PT` is not `pt-BR`
        return language_of(name) == language_of(self.languages[side])

    def pairs(self, header: Sequence[str]) -> list[tuple[Candidate, Candidate]]:
        """Every way to read two columns under this header. None, if it is no header."""
        both = product(self.candidates(header, 0), self.candidates(header, 1))
        return [(x, y) for x, y in both if x.place != y.place]

    def choose(self, table: str, header: Sequence[str], rows: Sequence[Sequence]) -> list[int]:
        """The places of the two columns with the strongest evidence, given the first `rows`."""
        if self.positions and max(self.positions) < len(header):
            return self.positions
        if self.positions or not (pairs := self.pairs(header)):
            raise self.missing(table, header)

        def doubt(pair: tuple[Candidate, Candidate]) -> tuple[int, ...]:
            x, y = pair
            texts = pair if self.languages else [x]
            not_text = sum(
                are_identifiers(row[text.place] for row in rows if text.place < len(row))
                for text in texts
            )
            # `source` belongs with `target`, and `translation.en` with `translation.id`.
            mismatched = bool(self.languages) and (x.rank, x.parent) != (y.rank, y.parent)
            rank, nested = x.rank + y.rank, bool(x.parent) + bool(y.parent)
            # `user.label` is about the user, but nesting is the usual form of a translation.
            return (
                (not_text, mismatched, rank, nested) if self.languages else (not_text, nested, rank)
            )

        least = min(map(doubt, pairs))
        best = [[x.place, y.place] for x, y in pairs if doubt((x, y)) == least]
        if best[1:]:
            options = "; ".join(
                f"'{header[x]}' '{header[y]}' (by position, {x + 1} {y + 1})" for x, y in best[:6]
            )
            raise UserError(
                f"{table}: it is not clear which columns to read."
                f" Choose with --columns (data.columns): {options}."
            )
        return best[0]

    def missing(self, table: str, header: Iterable[str]) -> UserError:
        wanted = self.chosen or [self.names(side)[0][0] for side in (0, 1)]
        seen = ", ".join(repr(cell[:30]) for cell in islice(header, 10))
        return UserError(
            f"{table} has no columns '{wanted[0]}' and '{wanted[1]}'; it starts with {seen}. {HINT}"
        )


class Layout(NamedTuple):
    separator: str
    start: int  # how many lines come before the data
    header: list[str]  # or the columns' numbers, if there is none
    places: list[int]  # of the two columns

    @property
    def names(self) -> list[str]:
        return [single_spaced(self.header[place]) for place in self.places]


def find_header(grids: dict[str, Grid], columns: Columns) -> tuple[str, int] | None:
    """The separator and line of the first row that names both columns."""
    for line in islice(next(iter(grids.values())), HEADER_WITHIN):
        for separator, grid in grids.items():
            if len(header := grid[line]) > 1 and columns.pairs(header):
                # A title may hold a comma, but whole rows above this line would be lost.
                above = [row for number, row in grid.items() if number < line]
                whole = sum(len(row) == len(header) and all(row) for row in above)
                if whole <= (0 if separator == "\t" else 2):
                    return separator, line
    return None


def find_layout(table: str, grids: dict[str, Grid], columns: Columns) -> Layout:
    """`grids` holds the table's first rows, as each possible separator cuts them."""
    if found := find_header(grids, columns):
        separator, line = found
        header = grids[separator][line]
        below = [row for number, row in grids[separator].items() if number > line]
        return Layout(separator, line + 1, header, columns.choose(table, header, below))

    # No header: the separator is the one that cuts every line alike.
    rows = {separator: list(grid.values())[:HEADER_WITHIN] for separator, grid in grids.items()}
    cutting = [separator for separator, split_rows in rows.items() if len(split_rows[0]) > 1]
    even = [separator for separator in cutting if len(set(map(len, rows[separator]))) == 1]
    separator = "\t" if "\t" in cutting else (even or cutting or ["\t"])[0]
    first = rows[separator][0]
    numbers = [str(number) for number in range(1, len(first) + 1)]
    if columns.positions and separator != "\t" and even[1:]:
        raise UserError(
            f"{table}: {even[0]!r} or {even[1]!r} could be the separator. Add a header."
        )
    if columns.positions and max(columns.positions) < len(first):
        return Layout(separator, 0, numbers, columns.positions)
    bare = columns.languages and not columns.chosen and separator == "\t" and len(first) == 2
    if bare and not all(map(NAME.fullmatch, first)):
        return Layout(separator, 0, numbers, [0, 1])
    raise columns.missing(table, first)
