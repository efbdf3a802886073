"""What the rules share. The plan (dualsl.workflow.plan) knows each job's settings and inputs."""

import os
import shlex

from dualsl.workflow.home import MALLOC
from dualsl.workflow.messages import NOTICES

RESULTS = plan.results
OPTIONS = plan.options

# Set before each command, since Snakemake reruns a job whose command changes.
ENVIRONMENT = {
    "PYTHON": sys.executable,
    "PYTHONPATH": os.pathsep.join(
        filter(None, [str(HOME / "workflow_scripts"), os.environ.get("PYTHONPATH")])
    ),
    "CHECKPOINT_SECONDS": OPTIONS["checkpoint_seconds"],
    NOTICES: lifecycle.NOTICES,
    **MALLOC,
}
exports = shlex.join(f"{name}={value}" for name, value in ENVIRONMENT.items())
shell.prefix("set -euo pipefail; export {exports}; ")

STEP = 'exec "$PYTHON" -m dualsl.steps {input.spec:q}'
DEVICE_STEP = (
    STEP + " --gpu {resources.gpu} --threads {threads} --checkpoint-seconds $CHECKPOINT_SECONDS"
)
TRAINING_JOB = {"gpu": 1, "mem_mb": OPTIONS["memory_mb"], "runtime": OPTIONS["minutes"]}
INFERENCE_JOB = {**TRAINING_JOB, "runtime": max(10, OPTIONS["minutes"] // 4)}
ON_A_CLUSTER = workflow.non_local_exec or not workflow.is_main_process
ALL_CORES = OPTIONS["threads"] if ON_A_CLUSTER else workflow.resource_settings.cores or 1

# No training starts until all data has proved readable. Being ancient, it makes nothing stale.
DATA_CHECKED = ancient(f"{RESULTS}/work/data-checked")


wildcard_constraints:
    experiment="[^/]+",
    run="[^/]+",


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
