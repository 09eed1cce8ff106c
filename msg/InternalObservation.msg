# Unstable: for use between the nodes only.
string label
Box box
float32 log_odds
uint8 verdict
float32 depth
float32 salience
int64 track_id
string instance
