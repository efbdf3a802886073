rule evaluate:
    """Metrics, predictions and samples."""
    input:
        planned_inputs("evaluate"),
    output:
        folder("evaluate"),
    threads: OPTIONS["threads"]
    resources:
        **INFERENCE_JOB,
    priority: 10
    message:
        "evaluate {wildcards.experiment} {wildcards.run}"
    run:
        run_step(rule, wildcards, threads, resources.gpu)
