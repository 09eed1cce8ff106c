# Unstable: for use between the nodes only.
string key
string document
bool is_entry
string fixed_frame
string[] surveys
uint8[] thumbnail_jpeg
bool animate
bool restored
