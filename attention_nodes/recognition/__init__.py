"""Recognition: what is at each fixation."""
