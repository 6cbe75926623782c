"""Where the archive's files are kept: in a folder or in an S3 bucket."""
