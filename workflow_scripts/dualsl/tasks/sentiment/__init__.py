"""Sentiment classification and review generation (section 5 of the paper)."""
