"""The `open` profile's detector, OWL-ViT."""
