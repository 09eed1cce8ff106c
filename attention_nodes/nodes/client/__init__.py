"""For programs that use a running system."""
