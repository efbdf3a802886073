"""What the text tasks share: lines, vocabularies and the LSTM language model."""
