rule download:
    localrule: True
    output:
        "downloads/{path}",
    params:
        source=lambda wildcards: list(plan.downloads[f"downloads/{wildcards.path}"].values()),
    message:
        "download {wildcards.path}"
    shell:
        'exec "$PYTHON" -m dualsl.workflow.download {params.source:q} downloads {wildcards.path:q}'


rule prepare:
    input:
        planned_inputs("prepare"),
    output:
        folder("prepare"),
    resources:
        mem_mb=OPTIONS["memory_mb"],
        runtime=30,
    message:
        "prepare {wildcards.experiment}"
    shell:
        STEP


rule check_data:
    localrule: True
    input:
        plan.prepared_data(),
    output:
        touch(str(DATA_CHECKED)),
    message:
        "all data is ready"
