"""One file for each kind of rule that a log must keep."""
