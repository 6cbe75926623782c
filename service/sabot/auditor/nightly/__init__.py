"""`sabot nightly`: an audit that goes on from the auditor's own saved state."""
