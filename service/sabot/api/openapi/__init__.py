"""The OpenAPI document: what the routes declare, with headers, events, webhooks and examples added."""
