# Unstable: for use between the nodes only.
uint64 id
Keyword[] keywords
Region region
bool errand
InternalTarget[] targets
