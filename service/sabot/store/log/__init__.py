"""The truth: the streams, the one way to append to them, and their Merkle trees."""
