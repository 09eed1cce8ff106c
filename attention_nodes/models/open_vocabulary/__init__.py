"""The `open` profile's models: OWL-ViT finds, and SigLIP 2 checks."""
