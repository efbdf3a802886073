rule baseline:
    """One direction trained on its own: the warm start. The judge is trained here too."""
    input:
        planned_inputs("baseline"),
        checked=DATA_CHECKED,
    output:
        folder("baseline"),
    threads: OPTIONS["threads"]
    resources:
        **TRAINING_JOB,
    priority: 30
    message:
        "train baseline {wildcards.experiment} {wildcards.run}"
    run:
        device_step(input, threads, resources)
