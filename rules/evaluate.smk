rule evaluate:
    """Metrics, predictions and samples."""
    input:
        data=result_of("evaluate", "data"),
        primal=result_of("evaluate", "primal", "second_primal"),
        dual=result_of("evaluate", "dual", "second_dual"),
        judge=result_of("evaluate", "judge"),
        marginals=result_of("evaluate", "marginal_x", "marginal_y"),
        scores=result_of("evaluate", "scores", "held_out_scores"),
        trigger=trigger_of("evaluate"),
    output:
        folder("evaluate"),
    log:
        log_file("evaluate"),
    threads: OPTIONS["threads"]
    resources:
        **INFERENCE_JOB,
    priority: 10
    message:
        "evaluate {wildcards.experiment} {wildcards.run}"
    run:
        run_step(rule, wildcards, threads, resources.gpu)
