"""The back office: approvals, thresholds, the floor, the journal and revenue."""
