from importlib.metadata import version
from pathlib import Path

import pytest
import yaml

from dualsl.cli.config import parse_settings
from dualsl.workflow.home import HOME
from dualsl.workflow.lifecycle import current_plan
from support import command


@pytest.mark.parametrize(
    "settings",
    [
        ["preset=quick", "seeds=[3,4]"],
        ["preset=small", "experiments=[en-de-transformer,images]", "sweep=auto"],
        ["preset=medium", "en-de={marginal_y: {model: {hidden: 7}}, mrt: null}"],
        ["preset=paper", "images={variants: {resnet110: null}}"],
    ],
)
def test_the_printed_settings_plan_the_same_jobs(in_tmp_path, settings):
    expected = current_plan(HOME, parse_settings(settings))
    printed = "\n".join(command("config", "--config", *settings))
    Path("config.yaml").write_text(printed)
    found = current_plan(HOME, {})
    assert {job: found.spec_text(job) for job in found.specs} == {
        job: expected.spec_text(job) for job in expected.specs
    }
    assert yaml.safe_load(printed)["jobs_per_gpu"] == 1  # which no preset names


def test_version(in_tmp_path):
    with pytest.raises(SystemExit) as end:
        command("--version")
    assert not end.value.code and end.value.output == [f"dualsl {version('dualsl')}"]
