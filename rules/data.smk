rule spec:
    """Writes each job's slice of the settings, with a fingerprint of its code."""
    localrule: True
    input:
        trigger=str(lifecycle.SPEC_TRIGGER),
    output:
        touch(SPECS),
    message:
        "plan the jobs"
    run:
        lifecycle.write_specs(plan)


rule download:
    """One file of a public corpus, unless `data` holds a copy."""
    localrule: True
    input:
        trigger=lambda wildcards: trigger(f"downloads/{wildcards.path}"),
    output:
        "downloads/{path}",
    log:
        "downloads/logs/{path}.log",
    params:
        source=lambda wildcards: plan.downloads[f"downloads/{wildcards.path}"],
    message:
        "download {wildcards.path}"
    shell:
        'exec "$PYTHON" -m dualsl.workflow.download {output:q} {log:q} {params.source:q}'


rule prepare:
    """Raw files → splits, vocabularies and tokens."""
    input:
        downloads=downloads_of,
        trigger=trigger_of("prepare"),
    output:
        folder("prepare"),
    log:
        log_file("prepare"),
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
        data=plan.prepared_data(),
        trigger=SPECS,
    output:
        touch(DATA_CHECKED),
    message:
        "all data is ready"
    run:
        lifecycle.announce(plan, scheduled_jobs())
