rule marginal:
    """A model of P(x) or P(y)."""
    input:
        planned_inputs("marginal"),
    output:
        folder("marginal"),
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
        planned_inputs("score"),
    output:
        folder("score"),
    threads: OPTIONS["threads"]
    resources:
        **INFERENCE_JOB,
    priority: 40
    message:
        "score {wildcards.experiment} {wildcards.run}"
    run:
        run_step(rule, wildcards, threads, resources.gpu)
