# Unstable: for use between the nodes only.
string sought
string seen
uint32 near
uint32 times
