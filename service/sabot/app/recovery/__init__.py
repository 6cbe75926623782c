"""Setting up a deployment, backing it up, and recovering it."""
