"""Learning words from captions, after Carbonetto and de Freitas (2003). Section numbers are theirs."""
