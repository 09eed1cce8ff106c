# Unstable: for use between the nodes only.
InternalTask current
InternalTask standing
InternalArray likely_places
