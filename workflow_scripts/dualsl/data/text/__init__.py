"""What the text tasks share: tokens, vocabularies and the LSTM language model."""
