"""Configuration, job specs and downloads. Never imports torch."""
