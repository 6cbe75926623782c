"""The log's formats: lines, Merkle trees, signed notes, checkpoints, receipts and exports. Pure."""
