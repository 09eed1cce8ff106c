# Unstable: for use between the nodes only.
string text
InternalArray query
InternalArray weights
float64 bias
float64 share
