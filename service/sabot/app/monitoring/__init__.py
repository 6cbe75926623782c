"""Metrics and health checks. Nothing here writes to the store."""
