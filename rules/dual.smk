rule dual:
    """Both directions trained together: a DSL run, or its control."""
    input:
        planned_inputs("dual"),
        checked=DATA_CHECKED,
    output:
        folder("dual"),
    threads: OPTIONS["threads"]
    resources:
        **TRAINING_JOB,
    priority: 20
    message:
        "train {wildcards.experiment} {wildcards.run}"
    run:
        device_step(input, threads, resources)
