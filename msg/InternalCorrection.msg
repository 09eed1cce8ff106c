uint64 example_id
string name
Box[] boxes
