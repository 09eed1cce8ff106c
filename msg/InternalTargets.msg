# Unstable: for use between the nodes only.
Task current
Task standing
