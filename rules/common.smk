"""What the rules share. The plan (dualsl.workflow.plan) knows each job's settings and inputs."""

import shlex

from dualsl.workflow.messages import NOTICES

RESULTS = plan.results
OPTIONS = plan.options

# In the prefix, since Snakemake reruns a job whose command changes, and these must not count.
shell.prefix(
    "set -euo pipefail; "
    + f"export PYTHONPATH={shlex.quote(str(HOME / 'workflow_scripts'))}${{{{PYTHONPATH:+:$PYTHONPATH}}}}; "
    + f"export {NOTICES}={lifecycle.NOTICES}; "
    + f"PYTHON={shlex.quote(sys.executable)}; "
    + f"CHECKPOINT_SECONDS={OPTIONS['checkpoint_seconds']}; "
)

STEP = 'exec "$PYTHON" -m dualsl.steps {input.spec:q}'
DEVICE_STEP = (
    STEP + " --gpu {resources.gpu} --threads {threads} --checkpoint-seconds $CHECKPOINT_SECONDS"
)
DEVICE_JOB = {"gpu": 1, "mem_mb": OPTIONS["memory_mb"], "runtime": OPTIONS["minutes"]}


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


# No training starts until all data has proved readable. Being ancient, it makes nothing stale.
DATA_CHECKED = ancient(f"{RESULTS}/work/data-checked")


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
