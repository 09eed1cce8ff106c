# Unstable: for use between the nodes only.
string name
string parent
InternalArray[] matrices
string key
InternalModel[] instances
