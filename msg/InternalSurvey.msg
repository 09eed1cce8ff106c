# Unstable: for use between the nodes only.
InternalFrame frame
InternalArray offset
InternalArray boxes
InternalArray embeddings
InternalArray scales
InternalArray biases
InternalArray objectness
InternalArray colours
InternalArray depths
InternalArray checked
InternalArray checks
