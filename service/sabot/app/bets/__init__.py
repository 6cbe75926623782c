"""Placing, cancelling, finding and paying bets."""
