"""A table, and how it is written as Markdown, CSV and LaTeX. Text always stays text."""

import csv
import re
from collections.abc import Sequence
from dataclasses import dataclass, field
from pathlib import Path

from tabulate import tabulate

from dualsl.files import as_csv_text

MISSING = "–"
LATEX = {
    **{character: f"\\{character}" for character in "&%$#_{}"},
    **{"\\": r"\textbackslash{}", "^": r"\^{}", "~": r"\textasciitilde{}", "[": "{[}", "*": "{*}"},
    **{"<": r"\textless{}", ">": r"\textgreater{}", "|": r"\textbar{}", '"': r"\textquotedbl{}"},
    **{"λ": r"$\lambda$", "Δ": r"$\Delta$", "→": r"$\rightarrow$", "±": r"$\pm$", "×": r"$\times$"},
    "−": "$-$",
}


@dataclass(frozen=True)
class Number:
    value: float
    spread: float | None = None
    style: str = ".2f"

    def __str__(self) -> str:
        spread = "" if self.spread is None else f" ± {self.spread:{self.style.lstrip('+')}}"
        return f"{self.value:{self.style}}{spread}"


Cell = str | Number


@dataclass
class Table:
    name: str
    title: str
    header: list[str]
    rows: Sequence[Sequence[Cell]]
    notes: list[str] = field(default_factory=list)

    def __post_init__(self) -> None:
        self.notes = list(dict.fromkeys(self.notes))
        # Such as the paper's figures, beside users' own data.
        empty = {n for n in range(len(self.header)) if all(row[n] == MISSING for row in self.rows)}
        self.header = [name for n, name in enumerate(self.header) if n not in empty]
        self.rows = [[cell for n, cell in enumerate(row) if n not in empty] for row in self.rows]

    def is_numeric(self, column: int) -> bool:
        return any(isinstance(row[column], Number) for row in self.rows)

    def write(self, folder: Path) -> None:
        (folder / f"{self.name}.md").write_text(self.markdown(), encoding="utf-8")
        (folder / f"{self.name}.tex").write_text(self.latex(), encoding="utf-8")
        with (folder / f"{self.name}.csv").open("w", encoding="utf-8", newline="") as file:
            csv.writer(file).writerows(map(for_csv, row) for row in [self.header, *self.rows])

    def markdown(self) -> str:
        grid = tabulate(
            [[for_markdown(cell) for cell in row] for row in self.rows],
            [for_markdown(name) for name in self.header],
            tablefmt="pipe",
            disable_numparse=True,
            colalign=["right" if self.is_numeric(n) else "left" for n in range(len(self.header))],
        )
        notes = map(for_markdown, self.notes)
        return "\n\n".join([f"**{for_markdown(self.title)}**", grid, *notes]) + "\n"

    def latex(self) -> str:
        def line(row: Sequence[Cell]) -> str:
            return " & ".join(map(for_latex, row)) + r" \\"

        def alignment(column: int) -> str:
            if max(len(str(row[column])) for row in self.rows) > 50:
                return r"p{0.7\linewidth}"
            return "r" if self.is_numeric(column) else "l"

        title = re.sub(r"^Table \d+\. ", "", self.title)  # LaTeX numbers its tables itself
        notes = for_latex(" ".join(self.notes))
        lines = [
            r"% Needs the packages booktabs and adjustbox, and \usepackage[T1]{fontenc}.",
            "% Text in other scripts than Latin needs XeLaTeX or LuaLaTeX, and a font that has it.",
            r"\begin{table*}\centering",
            rf"\caption{{{for_latex(title)}.}}\label{{tab:{self.name}}}",
            r"\begin{adjustbox}{max totalsize={\linewidth}{0.8\textheight}}",
            rf"\begin{{tabular}}{{{''.join(map(alignment, range(len(self.header))))}}}",
            r"\toprule",
            line(self.header),
            r"\midrule",
            *map(line, self.rows),
            r"\bottomrule",
            r"\end{tabular}",
            r"\end{adjustbox}",
            rf"\par\smallskip\parbox{{\linewidth}}{{\footnotesize {notes}}}",
            r"\end{table*}",
        ]
        return "\n".join(lines) + "\n"


def for_csv(cell: Cell) -> str:
    """A number is its mean alone."""
    if isinstance(cell, Number):
        return f"{cell.value:{cell.style.lstrip('+')}}"
    return as_csv_text(cell)


def for_markdown(cell: Cell) -> str:
    return re.sub(r"([\\`*_\[\]<>|&$~#])", r"\\\1", str(cell))


def for_latex(cell: Cell) -> str:
    return str(cell).translate(str.maketrans(LATEX))
