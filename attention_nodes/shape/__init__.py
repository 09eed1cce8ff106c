"""Shape: the mask, the points and the 3-D box of a detection, for whoever asks."""
