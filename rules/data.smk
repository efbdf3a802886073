rule download:
    localrule: True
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
    shell:
        STEP + " --threads {threads}"


rule check_data:
    localrule: True
    input:
        plan.prepared_data(),
    output:
        touch(str(DATA_CHECKED)),
    message:
        "all data is ready"
