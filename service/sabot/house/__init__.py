"""An operator's side of things: accounts, currencies, keys and retries. Pure."""
