"""Bags, videos and picture folders in; results out."""
