"""What is made from the log: exports, proofs, replays, the feed, webhooks, audits and the archive."""
