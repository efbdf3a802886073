"""The `dualsl` command. Each subcommand imports only what it needs."""
