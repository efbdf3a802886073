"""Whether a finished model is still what the project's data, settings and code would give."""

from contextlib import suppress
from pathlib import Path

from dualsl.errors import UserError
from dualsl.files import read_json, read_model_description
from dualsl.workflow import lifecycle
from dualsl.workflow.earlier_models import model_digests
from dualsl.workflow.home import HOME
from dualsl.workflow.states import Survey


def out_of_date(model: Path) -> str | None:
    """A notice, if it is. `model` lies in results/PRESET/models/EXPERIMENT/."""
    results, about = model.parents[2], read_model_description(model)
    overrides = {}
    with suppress(OSError, ValueError):
        overrides = read_json(results / lifecycle.OVERRIDES)["overrides"]
    overrides |= {"preset": results.name, "experiments": [about["name"]], "seeds": [about["seed"]]}
    try:
        plan = lifecycle.current_plan(HOME, overrides)
    except UserError as error:
        return f"Whether it is out of date cannot be told: {error}"
    runs = plan.specs["collect"].settings["experiments"][0]["runs"]
    own = [run for run in runs if (run["variant"], run["arm"]) == (about["variant"], about["arm"])]
    jobs = Survey(plan, None).jobs
    weights = {model_digests(model).get(f"{role}.safetensors") for role in ("primal", "dual")}
    reasons: list[str] = []
    for run in own:
        pair = [jobs[run["trained"][role]] for role in ("primal", "dual")]
        if weights <= {own for job in pair if job.record for own in job.record["files"].values()}:
            return None
        reasons += [reason for job in pair for reason in job.reasons if reason not in reasons]
    because = " and ".join(reasons[:3]) or "the settings ask for another"
    return f"It is out of date, because {because}. `dualsl run` brings it up to date."
