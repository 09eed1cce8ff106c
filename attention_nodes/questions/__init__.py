"""Phrases, put as questions to what has been seen: in a picture, in a stream, or long after."""
