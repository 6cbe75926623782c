"""What a test lab asks for: reports on a period, and statistical tests of the shuffle. Pure."""
