"""The `deep` profile's pretrained networks: their ONNX graphs and their weights."""
