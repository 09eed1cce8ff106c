# Unstable: for use between the nodes only.
InternalFrame frame
InternalArray image
InternalArray depth
bool as_before
