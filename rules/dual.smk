rule dual:
    """Both directions trained together: a DSL run, or its control."""
    input:
        planned_inputs("dual"),
    output:
        folder("dual"),
    threads: OPTIONS["threads"]
    resources:
        **TRAINING_JOB,
    priority: 20
    message:
        "train {wildcards.experiment} {wildcards.run}"
    run:
        run_step(rule, wildcards, threads, resources.gpu)
