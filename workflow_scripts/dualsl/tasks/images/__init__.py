"""Image classification and generation (section 4 of the paper)."""
