uint8 ROLE_OBJECT=0
uint8 ROLE_SUBJECT=1
uint8 ROLE_ACTION=2

string name  # a taught object, or a word of the ontology; OBJECT:INSTANCE insists on that instance
float32 relevance 2.0  # above 0; the higher, the sooner it is looked at
uint8 role 0
string instance  # bias the search for this taught instance of the object
