"""The `possibly` command: its options, the files it reads and what it prints."""
