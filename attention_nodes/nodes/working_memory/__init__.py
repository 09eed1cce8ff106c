"""The working-memory node."""
