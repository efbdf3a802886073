"""What the rules share. The plan (dualsl.workflow.plan) knows each job's settings and inputs."""

import os

from dualsl.workflow.home import MALLOC
from dualsl.workflow.launch import launch
from dualsl.workflow.messages import NOTICES

RESULTS = plan.results
OPTIONS = plan.options

# Not in the commands, since Snakemake reruns a job whose command changes.
os.environ |= {
    "PYTHON": sys.executable,
    "PYTHONPATH": os.pathsep.join(
        filter(None, [str(HOME / "workflow_scripts"), os.environ.get("PYTHONPATH")])
    ),
    NOTICES: str(lifecycle.NOTICES),
    **MALLOC,
}

TRAINING_JOB = {"gpu": 1, "mem_mb": OPTIONS["memory_mb"], "runtime": OPTIONS["minutes"]}
INFERENCE_JOB = {**TRAINING_JOB, "runtime": max(10, OPTIONS["minutes"] // 4)}
ALL_CORES = OPTIONS["threads"] if ON_A_CLUSTER else workflow.resource_settings.cores or 1

DATA_CHECKED = f"{RESULTS}/work/data-checked"  # no training starts until all data has proved readable
SPECS = str(lifecycle.SPECS_WRITTEN)


wildcard_constraints:
    experiment="[^/]+",
    run="[^/]+",


def inputs_of(job, needs):
    """The plan decides what is stale, by content, so Snakemake must not go by file times.

    A stale job takes the output of `spec`, which then runs, and makes that job run. Every other
    input is `ancient()`: it orders the jobs, and makes none stale.
    """
    inputs = [ancient(str(path)) for path in needs]
    if job in plan.stale:
        trains = job in plan.specs and plan.specs[job].trains
        return [*inputs, SPECS, *[DATA_CHECKED] * trains]
    return [*inputs, ancient(SPECS)] if plan.stale or plan.lacks_specs else inputs


def job_name(rule_name, wildcards):
    return f"{wildcards.experiment}/{rule_name}/{wildcards.run}" if wildcards else rule_name


def planned_inputs(rule_name):
    def inputs(wildcards):
        job = job_name(rule_name, wildcards)
        if job not in plan.specs:
            sys.exit(f"Error: the configuration has no job {job}. `dualsl status` lists its jobs.")
        return inputs_of(job, plan.needs(job))

    return inputs


def scheduled_jobs():
    """The plan's names of the jobs that this run does."""
    jobs = workflow.dag.needrun_jobs(exclude_finished=False)
    names = (job_name(job.rule.name, job.wildcards) for job in jobs if job.rule.name != "download")
    return {name for name in names if name in plan.specs}


def run_step(rule_name, wildcards, threads, gpu=None):
    """Jobs that need torch are given `gpu`. They fork, except on macOS or alone on a cluster."""
    job = job_name(rule_name, wildcards)
    words = [plan.spec_path(job), f"--gpu={gpu or 0}", f"--threads={threads}"]
    words.append(f"--checkpoint-seconds={OPTIONS['checkpoint_seconds']}")
    launch(job, words, threads, gpu is not None and sys.platform == "linux" and not ON_A_CLUSTER)


def folder(rule_name):
    return directory(f"{RESULTS}/work/{{experiment}}/{rule_name}/{{run}}")


rule spec:
    """Writes each job's slice of the settings, with a fingerprint of its code."""
    localrule: True
    input:
        str(lifecycle.SPEC_TRIGGER),
    output:
        touch(SPECS),
    message:
        "plan the jobs"
    run:
        lifecycle.write_specs(plan)
