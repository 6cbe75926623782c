"""How a deployment is doing. Nothing here writes."""
