"""A table: its events, the state that they add up to, and the decisions that make new ones. Pure."""
