rule download:
    localrule: True
    input:
        lambda wildcards: inputs_of(f"downloads/{wildcards.path}", []),
    output:
        "downloads/{path}",
    params:
        source=lambda wildcards: plan.downloads[f"downloads/{wildcards.path}"],
    message:
        "download {wildcards.path}"
    shell:
        'exec "$PYTHON" -m dualsl.workflow.download {params.source:q} downloads {wildcards.path:q}'


rule prepare:
    input:
        planned_inputs("prepare"),
    output:
        folder("prepare"),
    threads: ALL_CORES
    resources:
        mem_mb=OPTIONS["memory_mb"],
        runtime=INFERENCE_JOB["runtime"],
    message:
        "prepare {wildcards.experiment}"
    run:
        run_step(rule, wildcards, threads)


rule check_data:
    """Says what will be trained again, and why."""
    localrule: True
    input:
        plan.prepared_data(),
        SPECS,
    output:
        touch(DATA_CHECKED),
    message:
        "all data is ready"
    run:
        lifecycle.announce(plan, scheduled_jobs())
