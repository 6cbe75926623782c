"""Everything that Sabot keeps in Redis. Only streams are truth; every other key can be derived from them."""
