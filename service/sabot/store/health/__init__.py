"""Read-only questions about the servers and the operators, for metrics and `sabot doctor`."""
