rule marginal:
    """A model of P(x) or P(y)."""
    input:
        data=result_of("marginal", "data"),
        trigger=trigger_of("marginal"),
    output:
        folder("marginal"),
    log:
        log_file("marginal"),
    threads: OPTIONS["threads"]
    resources:
        **TRAINING_JOB,
    priority: 40
    message:
        "train marginal {wildcards.experiment} {wildcards.run}"
    run:
        run_step(rule, wildcards, threads, resources.gpu)


rule score:
    """log P(x) and log P(y) of every example, so that DSL never runs a marginal model."""
    input:
        data=result_of("score", "data"),
        marginals=result_of("score", "marginal_x", "marginal_y"),
        mixture=result_of("score", "dual"),
        trigger=trigger_of("score"),
    output:
        folder("score"),
    log:
        log_file("score"),
    threads: OPTIONS["threads"]
    resources:
        **INFERENCE_JOB,
    priority: 40
    message:
        "score {wildcards.experiment} {wildcards.run}"
    run:
        run_step(rule, wildcards, threads, resources.gpu)
