"""`python -m dualsl` is the `dualsl` command."""

from dualsl.cli.main import main

main()
