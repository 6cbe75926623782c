"""An operator, its keys and sessions, its settings, and the protection of its players."""
