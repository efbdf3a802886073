"""Whether a finished model is still what the project's data, settings and code would give."""

from contextlib import suppress
from pathlib import Path

from dualsl.arms import ROLES
from dualsl.errors import UserError
from dualsl.files import read_json, read_model_description
from dualsl.workflow import lifecycle
from dualsl.workflow.earlier_models import model_digests
from dualsl.workflow.home import HOME
from dualsl.workflow.states import JobState, Survey, because

REMEDY = "`dualsl run` brings it up to date."


def out_of_date(model: Path) -> str | None:
    """A notice, if it is. `model` lies in results/PRESET/models/EXPERIMENT/."""
    results, about = model.parents[2], read_model_description(model)
    overrides = {}
    with suppress(OSError, ValueError):
        overrides = read_json(results / lifecycle.OVERRIDES)["overrides"]
    configured = about.get("cell_of") or about["name"]
    overrides |= {"preset": results.name, "experiments": [configured], "seeds": [about["seed"]]}
    try:
        plan = lifecycle.current_plan(HOME, overrides)
    except UserError as error:
        return f"Whether it is out of date cannot be told: {error}"
    if about["name"] not in plan.experiments:
        return f"It is out of date: the config's experiments are now {', '.join(plan.experiments)}."
    place = plan.experiments.index(about["name"])
    experiment = plan.specs["collect"].settings["experiments"][place]
    jobs, digests = Survey(plan, None).jobs, model_digests(model)
    stale: list[JobState] = []
    for run in experiment["runs"]:  # it was selected from these
        if (run["variant"], run["arm"]) != (about["variant"], about["arm"]):
            continue
        names = {role: run["trained"][role] for role in ROLES} | experiment["marginals"]
        differing = [
            jobs[name]
            for role, name in names.items()
            if not (record := jobs[name].record)
            or record["files"].get(f"{role}.safetensors") != digests.get(f"{role}.safetensors")
        ]
        if not differing:
            same = experiment["evaluation"] == about["evaluation"]
            return None if same else f"It is out of date, because evaluation changed. {REMEDY}"
        stale += differing
    verb = "is" if not stale or any(job.certain for job in stale) else "may be"
    return f"It {verb} out of date, {because(stale)}. {REMEDY}"
