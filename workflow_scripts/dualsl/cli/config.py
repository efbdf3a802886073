"""`dualsl config`."""

import sys
from argparse import Namespace

import yaml

from dualsl.data.readers.settings import read_yaml
from dualsl.errors import UserError
from dualsl.workflow import lifecycle
from dualsl.workflow.home import HOME


def main(arguments: Namespace) -> None:
    config = lifecycle.current_config(HOME, parse_settings(arguments.config))
    preset = read_yaml(HOME / "presets" / f"{config.options.preset}.yaml")
    settings = config.options.model_dump(mode="json")
    for name, experiment in config.written.items():
        block = settings[name] = experiment.model_dump(mode="json")
        # The preset is read again beneath these settings, and would bring removed variants back.
        removed = dict.fromkeys(preset.get(name, {}).get("variants", {}))
        block["variants"] = removed | block["variants"]
        for role in ("marginal_x", "marginal_y"):
            if block[role] == block["marginal"]:
                del block[role]
    yaml.safe_dump(settings, sys.stdout, sort_keys=False, default_flow_style=None, width=100)


def parse_settings(settings: list[str]) -> dict[str, object]:
    """As Snakemake reads `--config`."""
    parsed = {}
    for setting in settings:
        key, equals, value = setting.partition("=")
        refusal = UserError(f"--config takes KEY=VALUE with a YAML value, not '{setting}'.")
        if not equals:
            raise refusal
        try:
            parsed[key] = yaml.load(value, yaml.BaseLoader)
        except yaml.YAMLError:
            raise refusal from None
    return parsed
