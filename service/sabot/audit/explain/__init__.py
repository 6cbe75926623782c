"""Finds a round or a bet in a log, and tells it in words."""
