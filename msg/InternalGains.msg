# Unstable: for use between the nodes only.
string feature_version
InternalTask task
InternalModel[] models
InternalArray likely_places
