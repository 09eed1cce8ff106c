# Unstable: for use between the nodes only.
string name
InternalArray matrix
