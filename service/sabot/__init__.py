"""Sabot, a Punto Banco backend. Its interface is HTTP, the command line and the log: no module is public."""

__version__ = "0.2.0"
