"""The manual, against the code that it describes."""

import re
import shlex
import typing

import pytest
from pydantic import BaseModel

from dualsl.arms import ARMS
from dualsl.cli.config import parse_settings
from dualsl.cli.main import build_parser
from dualsl.models import built_in
from dualsl.models.pretrained import settings as pretrained
from dualsl.tasks.lookup import BUILT_IN, find_task
from dualsl.workflow.config import Options
from support import ROOT, configured

PAGES = {path: path.read_text("utf-8") for path in [*ROOT.glob("*.md"), *ROOT.glob("docs/*.md")]}
REFERENCE = PAGES[ROOT / "docs/configuration.md"]


def quoted_words(text):
    return {word for code in re.findall("`([^`\n]+)`", text) for word in re.findall(r"\w+", code)}


def settings_in(annotation):
    if isinstance(annotation, type) and issubclass(annotation, BaseModel):
        for name, field in annotation.model_fields.items():
            yield name
            yield from settings_in(field.annotation)
    for part in typing.get_args(annotation):
        yield from settings_in(part)


def keys_under(heading):
    """Those in the first column of the section's first table."""
    table = re.search(rf"# {heading}\n.*?\n(\|.*?)\n(\n|$)", REFERENCE, re.DOTALL)[1]
    return quoted_words("\n".join(row.split("|")[1] for row in table.splitlines()))


def test_every_setting_is_in_the_reference():
    architectures = [
        kind
        for module in (built_in, pretrained)
        for kind in vars(module).values()
        if getattr(kind, "known_as", "")
    ]
    kinds = [Options, *map(find_task, BUILT_IN), *architectures]
    settings = {name for kind in kinds for name in settings_in(kind)}
    linked = [PAGES[ROOT / f"docs/{name}.md"] for name in ("pretrained", "data")]
    assert len(settings) > 100 and settings - quoted_words("\n".join([REFERENCE, *linked])) == set()


def test_every_key_of_the_reference_is_a_setting():
    task = find_task("translation")
    stage = task.model_fields["primal"].annotation.model_fields
    assert keys_under("Top-level keys") == set(Options.model_fields)
    assert keys_under("An experiment's keys") == set(task.model_fields)
    for name in ("training", "optimizer"):
        assert keys_under(f"`{name}`") <= set(settings_in(stage[name].annotation))


def test_one_page_has_every_arm():
    assert set(ARMS) <= quoted_words(PAGES[ROOT / "docs/arms.md"])


def commands():
    for text in PAGES.values():
        for block in re.findall(r"```(?:sh|console)\n(.*?)```", text, re.DOTALL):
            pattern = r"(?:^|[$&|] )((?:dualsl|snakemake) [^#<>\n]*)"
            yield from re.findall(pattern, block.replace("\\\n", " "), re.MULTILINE)


@pytest.mark.parametrize("line", sorted(set(commands())))
def test_a_command_has_only_options_and_settings_that_exist(line):
    program, *words = shlex.split(line)
    if program == "dualsl" and words[0] not in ("run", "rehearse"):
        assert build_parser().parse_args(words).command == words[0]
        return
    from snakemake.cli import get_argument_parser

    given = get_argument_parser().parse_args(words[program == "dualsl" :]).config
    assert configured(**parse_settings(given or []) | {"data": None}).experiments


def test_links_lead_somewhere():
    for path, text in PAGES.items():
        for target, anchor in re.findall(r"\]\((?!https?:)([^)#]*)#?([^)]*)\)", text):
            page = (path.parent / target).resolve() if target else path
            assert page.exists(), (path, target)
            headings = re.findall("^#+ (.*)", PAGES.get(page, ""), re.MULTILINE)
            anchors = [re.sub(r"[^\w -]", "", line).lower().replace(" ", "-") for line in headings]
            assert not anchor or anchor in anchors, (path, target, anchor)
