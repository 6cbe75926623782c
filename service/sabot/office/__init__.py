"""What the back office reads from the log: revenue, and the journal of changes. Pure."""
