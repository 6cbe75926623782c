"""What runs on the auditor's own machine. It needs no Redis and none of the house's secrets."""
