# Unstable: for use between the nodes only.
int64 track_id
string label
Box box
float32 salience
float32 score
bool check_due
float32 depth
