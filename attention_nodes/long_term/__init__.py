"""Long-term memory: the memory folder, and what it holds."""
