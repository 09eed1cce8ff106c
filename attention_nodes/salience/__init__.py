"""Salience: where to look."""
