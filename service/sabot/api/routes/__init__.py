"""The routes, by their tags in the OpenAPI document."""
