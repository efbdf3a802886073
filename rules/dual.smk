rule sweep:
    """The multiples of λ for `sweep: auto`, from seed 1's baselines."""
    input:
        data=result_of("sweep", "data"),
        primal=result_of("sweep", "primal"),
        dual=result_of("sweep", "dual"),
        scores=result_of("sweep", "scores"),
        trigger=trigger_of("sweep"),
    output:
        folder("sweep"),
    log:
        log_file("sweep"),
    threads: OPTIONS["threads"]
    resources:
        **INFERENCE_JOB,
    priority: 40
    message:
        "choose the sweep of {wildcards.experiment} {wildcards.run}"
    run:
        run_step(rule, wildcards, threads, resources.gpu)


rule dual:
    """Both directions trained further, together: DSL, its control, or another arm."""
    input:
        data=result_of("dual", "data"),
        primal=result_of("dual", "primal"),
        dual=result_of("dual", "dual"),
        scores=result_of("dual", "scores"),
        sweep=result_of("dual", "sweep"),
        marginals=result_of("dual", "marginal_x", "marginal_y"),
        trigger=trigger_of("dual"),
    output:
        folder("dual"),
    log:
        log_file("dual"),
    threads: OPTIONS["threads"]
    resources:
        **TRAINING_JOB,
    priority: 20
    message:
        "train {wildcards.experiment} {wildcards.run}"
    run:
        run_step(rule, wildcards, threads, resources.gpu)
