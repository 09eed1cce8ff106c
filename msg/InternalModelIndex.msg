# Unstable: for use between the nodes only.
string feature_version
string[] keys
