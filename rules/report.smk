rule collect:
    """Chooses λ on validation, and gathers the metrics, the chosen models and their predictions."""
    localrule: True
    input:
        results=all_results(),
        trigger=trigger("collect"),
    output:
        metrics=report(f"{RESULTS}/metrics.csv", category="Metrics"),
        provenance=f"{RESULTS}/provenance.json",
        predictions=directory(f"{RESULTS}/predictions"),
        models=[directory(f"{RESULTS}/models/{name}") for name in plan.experiments],
    log:
        f"{RESULTS}/logs/collect.log",
    message:
        "collect metrics"
    run:
        run_step(rule, wildcards, threads)


rule tables:
    """Each as Markdown, CSV and LaTeX."""
    localrule: True
    input:
        metrics=ancient(rules.collect.output.metrics),
        predictions=ancient(rules.collect.output.predictions),
        trigger=trigger("tables"),
    output:
        report(directory(f"{RESULTS}/tables"), patterns=["{table}.csv"], category="Tables"),
    log:
        f"{RESULTS}/logs/tables.log",
    message:
        "write tables"
    run:
        run_step(rule, wildcards, threads)


rule figures:
    """Each as PNG and PDF."""
    localrule: True
    input:
        metrics=ancient(rules.collect.output.metrics),
        predictions=ancient(rules.collect.output.predictions),
        trigger=trigger("figures"),
    output:
        report(directory(f"{RESULTS}/figures"), patterns=["{figure}.png"], category="Figures"),
    log:
        f"{RESULTS}/logs/figures.log",
    message:
        "draw figures"
    run:
        run_step(rule, wildcards, threads)


rule report:
    """One page, with the verdict first."""
    localrule: True
    input:
        metrics=ancient(rules.collect.output.metrics),
        tables=ancient(rules.tables.output[0]),
        figures=ancient(rules.figures.output[0]),
        trigger=trigger("report"),
    output:
        page=f"{RESULTS}/report.html",
        verdict=f"{RESULTS}/verdict.txt",
    log:
        f"{RESULTS}/logs/report.log",
    message:
        "write the report"
    run:
        run_step(rule, wildcards, threads)
