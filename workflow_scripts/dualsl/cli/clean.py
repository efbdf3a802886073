"""`dualsl clean`."""

import shutil
from argparse import Namespace
from collections.abc import Iterator
from contextlib import suppress
from pathlib import Path

from dualsl.errors import UserError
from dualsl.files import read_json
from dualsl.workflow.lifecycle import RUN_LOCK
from dualsl.workflow.spec import RECORD, Spec
from dualsl.workflow.store import Entry, folder_for, is_held


def main(arguments: Namespace) -> None:
    if is_held(RUN_LOCK):
        raise UserError(f"a run is active in {Path.cwd()}. Wait for it, or stop it first.")
    count, size = 0, 0
    for results in sorted(Path("results").glob("*")):
        stored = {path.parent for path in results.glob(f"checkpoints/{'[0-9a-f]' * 20}/job.txt")}
        for folder in sorted(stored - set(in_use(results))):
            if not is_held(folder / "lock"):
                count += 1
                size += sum(path.stat().st_size for path in folder.rglob("*") if path.is_file())
                if not arguments.dry_run:
                    shutil.rmtree(folder)
    verb = "Would remove" if arguments.dry_run else "Removed"
    print(f"{verb} {count} stored results and checkpoints: {size / 1e6:,.1f} MB.")


def in_use(results: Path) -> Iterator[Path]:
    """Those of the results in work/, and of each job as it was last planned, finished or not."""
    for record in results.glob(f"work/*/*/*/{RECORD}"):
        yield folder_for(str(results), read_json(record))
    for path in results.glob("specs/*/*/*/*.json"):
        with suppress(FileNotFoundError):  # its inputs are not there, so it has not started
            yield Entry(Spec.read(path)).folder
