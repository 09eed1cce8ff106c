# One edge of a path through the ontology: source, relation, target, as in "hand contains finger".
string source
string relation
string target
float64 granularity
float64 conditional  # the probability of the source, given the target
float64 decay
float64 relevance  # the target's: the source's times the three factors
