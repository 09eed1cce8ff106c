uint8 ROLE_OBJECT=0
uint8 ROLE_SUBJECT=1
uint8 ROLE_ACTION=2

string name
float32 relevance 2.0  # above 0; the higher, the sooner it is looked at
uint8 role 0  # reserved: must be ROLE_OBJECT
string instance  # reserved: must be empty
