"""`python -m dualsl` is the `dualsl` command."""

from dualsl.cli.main import main

if __name__ == "__main__":
    main()
