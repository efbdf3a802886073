rule collect:
    """Chooses λ on validation, and gathers the metrics, the chosen models and their predictions."""
    localrule: True
    input:
        spec=plan.spec_path("collect"),
        needs=plan.needs("collect"),
    output:
        f"{RESULTS}/metrics.csv",
        f"{RESULTS}/provenance.json",
        directory(f"{RESULTS}/predictions"),
        [directory(f"{RESULTS}/models/{name}") for name in dict.fromkeys(OPTIONS["experiments"])],
    message:
        "collect metrics"
    shell:
        STEP


rule tables:
    localrule: True
    input:
        rules.collect.output,
        spec=plan.spec_path("tables"),
    output:
        directory(f"{RESULTS}/tables"),
    message:
        "write tables"
    shell:
        STEP


rule figures:
    localrule: True
    input:
        rules.collect.output,
        spec=plan.spec_path("figures"),
    output:
        directory(f"{RESULTS}/figures"),
    message:
        "draw figures"
    shell:
        STEP


rule report:
    localrule: True
    input:
        rules.collect.output,
        rules.tables.output,
        rules.figures.output,
        spec=plan.spec_path("report"),
    output:
        f"{RESULTS}/report.html",
    message:
        "write the report"
    shell:
        STEP
