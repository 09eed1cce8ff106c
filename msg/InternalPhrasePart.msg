# Unstable: for use between the nodes only.
string label
string keyword
string description
string only
