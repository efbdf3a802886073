"""Dual inference, and samples for the judge."""
