# Unstable: for use between the nodes only.
uint64 id
string label
uint8 state
Box box
float32 score
float32[] velocity
float32 age
int64 seen_ns
float32 depth
bool requested
string instance
bool corrected
InternalPortrait[<=1] portrait
uint8 source
