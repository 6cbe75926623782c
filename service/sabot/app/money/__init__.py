"""Money in and out: the cashier, and remote wallets."""
