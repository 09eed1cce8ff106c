"""Files of labelled or captioned pictures."""
