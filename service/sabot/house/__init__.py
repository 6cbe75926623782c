"""An operator's accounts, currencies, API keys and idempotency keys. Pure."""
