# Unstable: for use between the nodes only.
string label
Box box
float32 score
float32 salience
int64 track_id
bool checked
float32 depth
float32 rival
string instance
