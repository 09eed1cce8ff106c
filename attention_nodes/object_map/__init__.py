"""The object map: one entry for each physical thing, whatever has seen it and whatever it is called."""
