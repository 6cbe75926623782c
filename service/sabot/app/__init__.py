"""Use cases: load, decide, append. The clock, randomness and secrets enter here."""
