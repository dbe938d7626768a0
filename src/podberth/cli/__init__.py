"""The commands, the files that they read, and their output."""
