# Unstable: for use between the nodes only.
InternalFrame frame
string feature_version
InternalTask task
InternalCandidate[] candidates
InternalArray samples
int64[] examined
uint32 checks
