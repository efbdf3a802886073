"""The report: one HTML page that needs no other file."""

import base64
import re
from collections.abc import Iterator
from pathlib import Path
from typing import NamedTuple

from jinja2 import Environment, StrictUndefined
from PIL import Image

from dualsl.files import read_json
from dualsl.reporting.results import Results
from dualsl.reporting.table import Table

PAPER_ORDER = [
    *("table1", "table2", "figure1a", "figure1b", "table3", "table4", "figure2"),
    *("table5", "table6", "table7"),
]


class Picture(NamedTuple):
    name: str
    title: str
    caption: str
    data: str  # the PNG file, in base64


def numbers_in_order(path: Path) -> str:
    """A key by which a grid's 3000 comes before its 10000."""
    return re.sub(r"\d+", lambda digits: digits[0].zfill(20), path.name)


def pictures(folder: Path) -> Iterator[Picture]:
    for path in sorted(folder.glob("*.png"), key=numbers_in_order):
        with Image.open(path) as image:
            about = image.info
        data = base64.b64encode(path.read_bytes()).decode()
        yield Picture(path.stem, about["Title"], about["Description"], data)


def render(
    folder: Path,
    everything: list[Results],
    verdicts: list[str],
    caveats: list[str],
    tables: list[Table],
    evidence: dict[str, list[Table]],
) -> str:
    items: list[Table | Picture] = [*tables, *pictures(folder / "figures")]

    def of_kinds(*kinds: str) -> list[Table | Picture]:
        return [item for kind in kinds for item in items if item.name.partition("_")[0] == kind]

    overview = of_kinds("gains")
    sections = {
        "The grid": of_kinds("grid"),
        "Results": of_kinds("results"),
        "The paper's tables and figures": of_kinds(*PAPER_ORDER),
    }
    placed = {item.name for section in [overview, *sections.values()] for item in section}
    sections["Further results"] = [item for item in items if item.name not in placed]
    template = Path(__file__).with_name("report.html.j2").read_text(encoding="utf-8")
    environment = Environment(autoescape=True, undefined=StrictUndefined, trim_blocks=True)
    generated = [results for results in everything if results.facts["label"] == "generated data"]
    return environment.from_string(template).render(
        experiments=list(dict.fromkeys(results.experiment for results in everything)),
        generated=list(dict.fromkeys(results.experiment for results in generated)),
        arms={arm for results in everything for arm in results.arms},
        overview=overview,
        verdicts=verdicts,
        caveats=caveats,
        sections={title: section for title, section in sections.items() if section},
        evidence=evidence,
        jobs=read_json(folder / "provenance.json")["jobs"],
    )
