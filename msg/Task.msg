# What is being searched for. With no keywords, attention is bottom-up.
uint64 id
Keyword[] keywords
Region region
bool errand  # a find goal, after which the standing task returns
