"""One folder for each dual task. docs/architecture.md lists the modules that a task has."""
