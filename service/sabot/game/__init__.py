"""Punto Banco itself: cards, the shoe, drawing rules and wagers. Pure."""
