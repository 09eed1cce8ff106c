# Unstable: for use between the nodes only.
InternalTerm[] terms
float64 threshold
