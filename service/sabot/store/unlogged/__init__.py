"""What Redis keeps that is in no log, and that a rebuild therefore leaves alone."""
