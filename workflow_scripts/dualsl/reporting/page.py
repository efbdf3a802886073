"""The report: one HTML page that needs no other file."""

import base64
from pathlib import Path

from jinja2 import Environment, StrictUndefined
from PIL import Image

from dualsl.files import read_json
from dualsl.reporting.table import Table


def render(
    folder: Path,
    verdicts: list[str],
    caveats: list[str],
    evidence: list[Table],
    tables: dict[str, list[Table]],
) -> str:
    figures: dict[str, list[dict[str, str]]] = {task: [] for task in tables}
    for path in sorted((folder / "figures").glob("*.png")):
        with Image.open(path) as image:
            about = image.info
        data = base64.b64encode(path.read_bytes()).decode()
        figures[about["Source"]].append({"caption": about["Description"], "data": data})
    template = Path(__file__).with_name("report.html.j2").read_text(encoding="utf-8")
    environment = Environment(autoescape=True, undefined=StrictUndefined, trim_blocks=True)
    provenance = read_json(folder / "provenance.json")
    return environment.from_string(template).render(
        verdicts=verdicts,
        caveats=caveats,
        evidence=evidence,
        tables=tables,
        figures=figures,
        **provenance,
    )
