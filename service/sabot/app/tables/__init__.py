"""Commands to a table, the duties that it does by itself, and reading its rounds and roads."""
