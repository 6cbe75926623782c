"""Runs Redis, the API and the workers as one stack on one machine."""
