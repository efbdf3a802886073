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

STEP = 'exec "$PYTHON" -m dualsl.steps {input.spec:q}'
TRAINING_JOB = {"gpu": 1, "mem_mb": OPTIONS["memory_mb"], "runtime": OPTIONS["minutes"]}
INFERENCE_JOB = {**TRAINING_JOB, "runtime": max(10, OPTIONS["minutes"] // 4)}
ON_A_CLUSTER = workflow.non_local_exec or not workflow.is_main_process
ALL_CORES = OPTIONS["threads"] if ON_A_CLUSTER else workflow.resource_settings.cores or 1

# No training starts until all data has proved readable. Being ancient, it makes nothing stale.
DATA_CHECKED = ancient(f"{RESULTS}/work/data-checked")


wildcard_constraints:
    experiment="[^/]+",
    run="[^/]+",


def device_step(input, threads, resources):
    """A cluster job has nothing to share, and macOS does not fork safely."""
    words = [str(input.spec), f"--gpu={resources.gpu}", f"--threads={threads}"]
    words.append(f"--checkpoint-seconds={OPTIONS['checkpoint_seconds']}")
    launch(words, threads, fork=sys.platform == "linux" and not ON_A_CLUSTER)


def folder(rule_name):
    return directory(f"{RESULTS}/work/{{experiment}}/{rule_name}/{{run}}")


def planned_inputs(rule_name):
    def inputs(wildcards):
        job = f"{wildcards.experiment}/{rule_name}/{wildcards.run}"
        return {"spec": plan.spec_path(job), "needs": plan.needs(job)}

    return unpack(inputs)


rule spec:
    """One job's slice of the settings, and a fingerprint of its code."""
    localrule: True
    output:
        f"{RESULTS}/specs/{{job}}/{{digest}}.json",
    wildcard_constraints:
        digest="[0-9a-f]+",
    params:
        text=lambda wildcards: plan.spec_text(wildcards.job),
    priority: 100
    message:
        "plan {wildcards.job}"
    shell:
        "rm -f {RESULTS:q}/specs/{wildcards.job:q}/*.json; printf '%s' {params.text:q} > {output:q}"
