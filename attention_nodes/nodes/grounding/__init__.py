"""The grounding node."""
