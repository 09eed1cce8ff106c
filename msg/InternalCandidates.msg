# Unstable: for use between the nodes only.
InternalFrame frame
string feature_version
InternalTask task
InternalCandidate[] candidates
InternalArray samples
Box[] examined
