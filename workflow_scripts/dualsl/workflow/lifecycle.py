"""What happens as one run of the workflow starts and ends."""

import shutil
import sys
from pathlib import Path
from typing import Any

from filelock import FileLock, Timeout

from dualsl.errors import UserError
from dualsl.workflow.config import load_config
from dualsl.workflow.plan import Plan, make_plan

STATE = Path(".snakemake/dualsl")
RUN_LOCK = STATE / "lock"
NOTICES = STATE / "notices"
FROZEN_PLAN = STATE / "plan.json"  # for cluster jobs, which would otherwise read the config anew
REAL_DATA = "--cores 2 --config preset=small experiments=[en-de] seeds=[1]"

_lock = FileLock(RUN_LOCK, thread_local=False)  # the system frees it however the run ends


def current_plan(home: Path, overrides: dict[str, Any]) -> Plan:
    """`home` holds the Snakefile. A config.yaml in the working folder goes on top of its own."""
    files = [home / "config.yaml", Path("config.yaml")]
    return make_plan(load_config(home / "presets", files, overrides))


def plan_or_exit(home: Path, overrides: dict[str, Any]) -> Plan:
    try:
        return current_plan(home, overrides)
    except UserError as error:
        sys.exit(f"Error: {error}")


def frozen_plan() -> Plan:
    return Plan.load(FROZEN_PLAN)


def start(plan: Plan) -> None:
    try:
        _lock.acquire(timeout=1)  # `dualsl status` holds it for an instant
    except Timeout:
        sys.exit(f"Error: another run is active in {Path.cwd()}. Wait for it, or stop it first.")
    shutil.rmtree(NOTICES, ignore_errors=True)
    NOTICES.mkdir()
    plan.save(FROZEN_PLAN)


def succeed(plan: Plan) -> None:
    if (report := Path(plan.results, "report.html")).exists():  # not if one job was the target
        print(f"\nReport: {report.absolute()}", file=sys.stderr)
    if plan.options["preset"] == "quick":
        command = "snakemake" if Path("Snakefile").exists() else "dualsl run"
        print(f"Its data is generated. For real data:\n  {command} {REAL_DATA}", file=sys.stderr)


def fail() -> None:
    """Ends with the first job's complaint, below Snakemake's own account of the failure."""
    if (notice := NOTICES / "error").exists():
        sys.exit(f"\nError: {notice.read_text(encoding='utf-8')}")
