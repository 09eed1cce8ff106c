# Unstable: for use between the nodes only.
float32 x
float32 y
Box box
float32 salience
string target
int64 track_id
float32 track_score
bool check_due
float32 depth
string instance
bool proposed
float64 held_since_s
