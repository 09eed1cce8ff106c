"""Phrases, put as questions to what grounding has seen: in a picture, or long after it."""
