# Unstable: for use between the nodes only.
string name
float64 relevance
string[] answers
string instance
float64 likely_size
float64 size_spread
string[] words
string[] only
bool taught
bool detected
InternalPhrasePart[] parts
