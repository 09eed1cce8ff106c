"""The console node."""
