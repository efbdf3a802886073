rule baseline:
    """One direction trained on its own: the warm start. The judge is trained here too."""
    input:
        planned_inputs("baseline"),
    output:
        folder("baseline"),
    threads: OPTIONS["threads"]
    resources:
        **TRAINING_JOB,
    priority: 30
    message:
        "train baseline {wildcards.experiment} {wildcards.run}"
    run:
        run_step(rule, wildcards, threads, resources.gpu)
