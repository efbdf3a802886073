import sys
from pathlib import Path

from snakemake.utils import min_version

min_version("9.27")

HOME = Path(workflow.basedir)
sys.path.insert(0, str(HOME / "workflow_scripts"))

from dualsl.workflow import cluster, lifecycle, terminal

# Snakemake names its executor only after it has read this file. A remote one needs `--jobs`.
ON_A_CLUSTER = workflow.resource_settings.nodes is not None or not workflow.is_main_process

if workflow.is_main_process:
    use_gpu = None if ON_A_CLUSTER else workflow.resource_settings.resources.get("gpu") != 0
    plan = lifecycle.plan_or_exit(HOME, config, use_gpu, workflow.output_settings.dryrun)
else:
    plan = lifecycle.frozen_plan()
progress = terminal.Progress(plan)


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
    message:
        "done"


onstart:
    # The DAG is already cut to --until. Snakemake would also never start a job that follows one
    # of those rules, so that `--until baseline score` could not finish.
    workflow.dag.untilrules.clear()
    workflow.dag.untilfiles.clear()
    lifecycle.start(plan, scheduled_jobs())
    if not ON_A_CLUSTER:
        progress.start(scheduled_jobs())
        if not workflow.output_settings.verbose:
            terminal.keep_account_in_log()
    if workflow.non_local_exec:
        cluster.retry_only_what_can_succeed(lambda job: job_name(job.rule.name, job.wildcards))
        cluster.requeue_preempted_jobs()


onsuccess:
    lifecycle.succeed(plan, scheduled_jobs())


onerror:
    lifecycle.fail(plan)
