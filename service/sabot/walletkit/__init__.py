"""For integrators: a reference wallet to develop against, and a check of their own."""
