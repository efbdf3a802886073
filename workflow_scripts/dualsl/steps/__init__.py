"""One entry point for each rule: `python -m dualsl.steps SPEC`."""
