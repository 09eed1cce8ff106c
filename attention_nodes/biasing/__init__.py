"""Biasing: from what is taught to gains and object models."""
