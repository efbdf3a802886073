import sys
from pathlib import Path

from snakemake.utils import min_version

min_version("9.27")

HOME = Path(workflow.basedir)
sys.path.insert(0, str(HOME / "workflow_scripts"))

from dualsl.workflow import lifecycle

if workflow.is_main_process:
    plan = lifecycle.plan_or_exit(HOME, config)
else:
    plan = lifecycle.frozen_plan()


include: "rules/common.smk"
include: "rules/data.smk"
include: "rules/marginals.smk"
include: "rules/baselines.smk"
include: "rules/dual.smk"
include: "rules/evaluate.smk"
include: "rules/report.smk"


rule all:
    default_target: True
    input:
        rules.report.output,
        [plan.spec_path(job) for job in plan.specs],
    message:
        "done"


onstart:
    lifecycle.start(plan)


onsuccess:
    lifecycle.succeed(plan)


onerror:
    lifecycle.fail()
