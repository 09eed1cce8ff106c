"""The learned model of the `deep` and `lite` profiles: regressions on features."""
