"""The biasing node, which alone has the memory folder."""
