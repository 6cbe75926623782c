"""All that `sabot rebuild` can work out again from the log, and the appends that keep it current."""
