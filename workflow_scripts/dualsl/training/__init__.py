"""The one training loop, and what it needs: batches, optimisers, checkpoints, devices."""
