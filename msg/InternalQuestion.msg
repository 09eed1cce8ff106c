# Unstable: for use between the nodes only.
string[] words
InternalTerm[] terms
InternalArray refused
float64 threshold
