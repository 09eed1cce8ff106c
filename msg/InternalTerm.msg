# Unstable: for use between the nodes only.
string text
InternalArray query
InternalArray check
InternalArray refused
