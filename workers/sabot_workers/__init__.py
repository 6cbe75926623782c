"""Sabot's background work: RQ jobs, the dispatcher that makes them, and the table clock. No module is public."""
