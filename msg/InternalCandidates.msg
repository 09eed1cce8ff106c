# Unstable: for use between the nodes only.
InternalFrame frame
string feature_version
Task task
InternalCandidate[] candidates
InternalArray crops
Box[] examined
