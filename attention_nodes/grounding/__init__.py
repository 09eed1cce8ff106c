"""Finding things by their words, in the `open` profile."""
