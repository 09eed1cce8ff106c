# Unstable: for use between the nodes only.
InternalTask standing
string experience
TaughtObject[] objects
InternalNeighbours[] neighbours
