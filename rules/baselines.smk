rule baseline:
    """One direction trained on its own: the warm start. The judge is trained here too."""
    input:
        data=result_of("baseline", "data"),
        trigger=trigger_of("baseline"),
    output:
        folder("baseline"),
    log:
        log_file("baseline"),
    threads: OPTIONS["threads"]
    resources:
        **TRAINING_JOB,
    priority: 30
    message:
        "train baseline {wildcards.experiment} {wildcards.run}"
    run:
        run_step(rule, wildcards, threads, resources.gpu)


rule adopt:
    """A finished model that `start` names, in place of a baseline."""
    localrule: True
    input:
        data=result_of("adopt", "data"),
        trigger=trigger_of("adopt"),
    output:
        folder("adopt"),
    log:
        log_file("adopt"),
    priority: 30
    message:
        "adopt {wildcards.experiment} {wildcards.run}"
    run:
        run_step(rule, wildcards, threads)
