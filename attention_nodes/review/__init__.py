"""Reviewing recordings offline: searching many, their events and labels, and scoring against the user's own."""
