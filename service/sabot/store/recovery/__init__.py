"""Finding and mending damage: comparing with the log, rebuilding, restoring and resuming."""
