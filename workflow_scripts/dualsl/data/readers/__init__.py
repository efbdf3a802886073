"""Users' files, as they really save them. No torch."""
