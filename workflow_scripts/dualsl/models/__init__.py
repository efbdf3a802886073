"""The architectures, and the networks that they build."""
