"""Setting a deployment up, backing it up, and bringing it back."""
