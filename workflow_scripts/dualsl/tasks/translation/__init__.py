"""Translation in both directions (section 3 of the paper)."""
