"""The plan of `dualsl rehearse`, and what its jobs' records say of the real study."""

import re
from collections.abc import Iterator
from dataclasses import replace
from typing import Any

from dualsl.files import read_json
from dualsl.workflow.config import Config
from dualsl.workflow.plan import Plan, make_plan
from dualsl.workflow.spec import RECORD, REPORTS, Record, Spec
from dualsl.workflow.time_left import SCORING_COST, seconds_for, work_of

REHEARSING = "DUALSL_REHEARSAL"  # set in the environment of the workflow
EXAMPLES = {"cpu": 2, "gpu": 256}  # that are scored, and kept of each held-out split
SCALE_AND_SEED = re.compile(r"(-(x[\d.e+-]+|auto\d+|second))?-seed\d+$")


def rehearsal_plan(config: Config, device: str) -> Plan:
    """One seed, and one λ unless the sweep is automatic. A CPU draws one sample for each label."""
    experiments = {}
    for name, experiment in config.experiments.items():
        changes: dict[str, Any] = {"sweep": experiment.scales(config.options.sweep) or "auto"}
        if changes["sweep"] != "auto":
            changes["sweep"] = [1.0]
        if device == "cpu" and hasattr(experiment.evaluation, "samples"):
            changes["evaluation"] = experiment.evaluation.model_copy(update={"samples": 1})
        experiments[name] = experiment.model_copy(update=changes)
    options = config.options.model_copy(update={"seeds": [1], "sweep": None})
    plan = make_plan(
        replace(config, options=options, experiments=experiments), f"rehearsal-{device}"
    )
    for spec in plan.specs.values():
        spec.rehearsed_examples = EXAMPLES[device]
        if spec.step == "score" and not spec.settings["held_out"]:
            spec.settings["examples"] = EXAMPLES[device]
    for control in measured_by_dsl(plan):
        plan.specs[control].settings["training"]["examples"] = EXAMPLES["cpu"]
    return plan


def measured_by_dsl(plan: Plan) -> dict[str, str]:
    """Each control → a DSL job with its models and batches, which is measured in its place."""
    runs = [spec for spec in plan.specs.values() if spec.step == "dual" and spec.comparison]
    with_penalty = {
        spec.comparison: spec.name for spec in reversed(runs) if spec.settings["lambdas"]
    }
    return {
        spec.name: with_penalty[spec.comparison]
        for spec in runs
        if spec.comparison in with_penalty and not spec.settings["lambdas"]
    }


def stage_of(job: str) -> str:
    """The same for jobs that differ only in λ and seed."""
    return SCALE_AND_SEED.sub("", job)


def project(study: Plan, rehearsal: Plan) -> Iterator[dict[str, Any]]:
    """For each of the study's jobs: its stage, its peak memory and its seconds."""
    records = {
        stage_of(name): read_json(spec.output / RECORD)
        for name, spec in rehearsal.specs.items()
        if name not in REPORTS
    }
    for control, dsl in measured_by_dsl(rehearsal).items():
        records[stage_of(control)] = records[stage_of(dsl)]
    for experiment in study.experiments:
        specs = [spec for name, spec in study.specs.items() if name.startswith(f"{experiment}/")]
        counts = records[f"{experiment}/prepare/data"]["rehearsal"]["counts"]
        paces = {
            role: pace["seconds_an_example"]
            for spec in specs
            if spec.step in ("marginal", "baseline")
            and (pace := records[stage_of(spec.name)]["rehearsal"]["pace"])
            for role in spec.settings["learners"]
        }
        for spec in specs:
            record = records[stage_of(spec.name)]
            stage = stage_of(spec.name).partition("/")[2] if spec.trains else spec.step
            yield {"experiment": experiment, "stage": stage} | {
                "gpu_gb": record["rehearsal"].get("gpu_gb"),
                "host_gb": record["rehearsal"]["host_gb"],
                "seconds": seconds_of(spec, record, counts, paces),
            }


def seconds_of(spec: Spec, record: Record, counts: dict[str, int], paces: dict) -> float:
    """Training steps are timed. Validation, scoring and decoding are reckoned from their pace."""
    if pace := record["rehearsal"].get("pace"):
        validated = sum(counts[split] for split in {"valid", *spec.settings["watched"]})
        work = SCORING_COST * validated * spec.settings["training"]["validations"]
        alone = seconds_for(dict.fromkeys(spec.settings["learners"], work), paces) if paces else 0
        return float(pace["seconds"] + alone)
    reckoned = seconds_for(work_of(spec, counts), paces) if paces else 0
    return float(max(record["seconds"], reckoned))
