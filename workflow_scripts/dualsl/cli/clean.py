"""`dualsl clean`."""

import os
import shutil
from argparse import Namespace
from collections import Counter
from collections.abc import Iterator
from contextlib import suppress
from datetime import datetime
from pathlib import Path

from dualsl.errors import UserError
from dualsl.files import files_under, read_json
from dualsl.locks import is_held
from dualsl.workflow import copies, earlier_models, lifecycle
from dualsl.workflow.causes import key_of, procedure_of
from dualsl.workflow.home import HOME
from dualsl.workflow.spec import RECORD, REPORTS, Spec
from dualsl.workflow.states import JobState, Survey
from dualsl.workflow.store import KEY_LENGTH, current_causes, job_notes


def main(arguments: Namespace) -> None:
    if is_held(lifecycle.RUN_LOCK):
        raise UserError(f"a run is active in {Path.cwd()}. Wait for it, or stop it first.")
    try:
        plan = lifecycle.current_plan(HOME, {})
    except UserError as error:
        raise UserError(
            f"nothing was removed, since what config.yaml needs is unknown: {error}"
        ) from None
    configured = [job for name, job in Survey(plan, None).jobs.items() if name not in REPORTS]
    stored: dict[Path, str] = {}
    models: list[Path] = []
    pooled: list[Path] = []
    dropped: list[Path] = []
    for results in sorted(Path("results").glob("*")):
        jobs = configured if results == Path(plan.results) else []
        dropped += dropped_jobs(results, jobs)
        kept, unused = sort_out(results, jobs, dropped)
        stored |= unused
        models += unused_models(results, kept)
        pooled += copies.pool_of(results).glob("*")
    folders = [*stored, *models, *dropped]
    size, pooled = freed([file for folder in folders for file in files_under(folder)], pooled)

    verb = "Would remove" if arguments.dry_run else "Removed"
    print(
        f"{verb} {len(stored)} stored results and checkpoints, and {len(models)} earlier models:"
        f" {size / 1e6:,.1f} MB."
    )
    for folder, job in sorted(stored.items(), key=lambda item: item[1]):
        started = datetime.fromtimestamp((folder / "job.txt").stat().st_mtime)
        print(f"  {folder.parts[1]}: {job}, of {started:%Y-%m-%d %H:%M}")
    for folder in [*dropped, *models]:
        print(f"  {folder}")
    if not arguments.dry_run:
        for folder in folders:
            shutil.rmtree(folder)
        for file in pooled:
            file.unlink()


def dropped_jobs(results: Path, configured: list[JobState]) -> list[Path]:
    """Folders in work/ of the seeds, λ and arms that their experiment no longer has."""
    wanted = {job.spec.name for job in configured}
    with suppress(OSError, ValueError, LookupError):
        wanted |= read_json(results / RECORD)["jobs"].keys()  # which the reports are made of
    return [
        folder
        for folder in sorted(results.glob("work/*/*/*"))
        if (job := "/".join(folder.parts[-3:])) not in wanted
        and (folder / RECORD).exists()
        and (results / "specs" / folder.parts[-3]).exists()
        and not (results / "specs" / job).exists()
    ]


def sort_out(
    results: Path, configured: list[JobState], dropped: list[Path]
) -> tuple[list[Path], dict[Path, str]]:
    """The store's folders to keep, and the others with their jobs' names."""
    keys = {job.key for job in configured} | set(keys_in_use(results, dropped))
    # Until a job's inputs are made again, any result of its settings and code may prove to be its.
    procedures = {procedure_of(job.spec) for job in configured if not job.key}
    kept, unused = [], {}
    for note in job_notes(results):
        folder, (job, *procedure) = note.parent, note.read_text(errors="replace").split("\n")
        if (
            folder.name[:KEY_LENGTH] in keys
            or procedures & set(procedure)
            or is_held(folder / "lock")
        ):
            kept.append(folder)
        else:
            unused[folder] = job
    return kept, unused


def keys_in_use(results: Path, dropped: list[Path]) -> Iterator[str]:
    """Those of the results in work/, and of each job as it was last planned, finished or not."""
    for path in results.glob(f"work/*/*/*/{RECORD}"):
        if path.parent not in dropped and (record := copies.read_record(path.parent)):
            yield key_of(record)
    for path in results.glob("specs/*/*/*/*.json"):
        with suppress(OSError, UserError, ValueError, LookupError):  # it cannot have started
            yield key_of(current_causes(Spec.read(path)))


def unused_models(results: Path, kept: list[Path]) -> list[Path]:
    """Earlier models, but for those whose weights all stay anyway."""
    records = (copies.read_record(result) for folder in kept for result in folder.glob("result*"))
    staying = {
        digest for record in records if record for digest in record.get("files", {}).values()
    }
    return [
        model
        for model in sorted(results.glob(f"{earlier_models.FOLDER}/*/[!.]*"))
        if not set(earlier_models.model_digests(model).values()) <= staying
    ]


def freed(files: list[Path], pooled: list[Path]) -> tuple[int, list[Path]]:
    """The bytes that removing the files frees, with the pool's links that nothing else needs."""
    stats = {path: os.lstat(path) for path in [*files, *pooled]}
    links = Counter(stat.st_ino for stat in stats.values())
    last = {path: stat for path, stat in stats.items() if links[stat.st_ino] == stat.st_nlink}
    sizes = {stat.st_ino: stat.st_size for stat in last.values()}
    return sum(sizes.values()), [path for path in pooled if path in last]
