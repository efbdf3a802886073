"""One recipe for each task: its sides, data, default architectures and metrics. No torch."""
