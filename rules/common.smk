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


def result_of(rule_name, *needs):
    """An input: the results that the plan gives the job under those names. It may be empty.

    The plan decides what is stale, by content, so Snakemake must not go by file times.
    `ancient()`: these inputs order the jobs, and make none stale.
    """

    def folders(wildcards):
        spec = spec_of(rule_name, wildcards)
        wanted = (need for need in spec.needs if need.rpartition("/")[2] in needs)
        return [ancient(folder) for folder in sorted({str(spec.input(need)) for need in wanted})]

    return folders


def downloads_of(wildcards):
    return list(map(ancient, plan.downloads_of(spec_of("prepare", wildcards).name)))


def all_results():
    spec = plan.specs["collect"]
    return [ancient(str(spec.input(need))) for need in spec.needs]


def trigger(job):
    """An input that makes the job run if the plan finds it stale: the output of the rule `spec`."""
    if job in plan.stale:
        trains = job in plan.specs and plan.specs[job].trains
        return [SPECS, DATA_CHECKED] if trains else [SPECS]
    return [ancient(SPECS)] if plan.stale or plan.lacks_specs else []


def trigger_of(rule_name):
    return lambda wildcards: trigger(spec_of(rule_name, wildcards).name)


def job_name(rule_name, wildcards):
    return f"{wildcards.experiment}/{rule_name}/{wildcards.run}" if wildcards else rule_name


def spec_of(rule_name, wildcards):
    job = job_name(rule_name, wildcards)
    if job not in plan.specs:
        sys.exit(f"Error: the configuration has no job {job}. `dualsl status` lists its jobs.")
    return plan.specs[job]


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
    words.append(f"--jobs-per-gpu={OPTIONS['jobs_per_gpu']}")
    words += ["--tensorboard"] * OPTIONS["tensorboard"]
    fork = gpu is not None and sys.platform == "linux" and not ON_A_CLUSTER
    with progress.of(job):
        launch(job, words, threads, fork)


def folder(rule_name):
    return directory(f"{RESULTS}/work/{{experiment}}/{rule_name}/{{run}}")


def log_file(rule_name):
    return f"{RESULTS}/logs/{{experiment}}/{rule_name}/{{run}}.log"
