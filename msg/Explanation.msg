string entity
float64 relevance
bool relevant
bool cue  # relevant only as a sign of where a target may be
string reason
string keyword  # where the path starts; empty if there is none
Step[] steps
Step[] task_graph  # how "is a" and "related" expand the keywords
