"""Pages for a browser, served from files inside the package."""
