"""Sabot's background work: RQ jobs and the dispatcher that makes them. No module is public."""
