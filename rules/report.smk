rule collect:
    """Chooses λ on validation, and gathers the metrics, the chosen models and their predictions."""
    localrule: True
    input:
        inputs_of("collect", plan.needs("collect")),
    output:
        f"{RESULTS}/metrics.csv",
        f"{RESULTS}/provenance.json",
        directory(f"{RESULTS}/predictions"),
        [directory(f"{RESULTS}/models/{name}") for name in dict.fromkeys(OPTIONS["experiments"])],
    message:
        "collect metrics"
    run:
        run_step(rule, wildcards, threads)


rule tables:
    localrule: True
    input:
        inputs_of("tables", rules.collect.output),
    output:
        directory(f"{RESULTS}/tables"),
    message:
        "write tables"
    run:
        run_step(rule, wildcards, threads)


rule figures:
    localrule: True
    input:
        inputs_of("figures", rules.collect.output),
    output:
        directory(f"{RESULTS}/figures"),
    message:
        "draw figures"
    run:
        run_step(rule, wildcards, threads)


rule report:
    localrule: True
    input:
        inputs_of("report", [*rules.collect.output, *rules.tables.output, *rules.figures.output]),
    output:
        f"{RESULTS}/report.html",
    message:
        "write the report"
    run:
        run_step(rule, wildcards, threads)
