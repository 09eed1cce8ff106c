# Unstable: for use between the nodes only.
InternalSurvey survey
string[] kinds
InternalPortrait[] portraits
uint8[] frame_jpeg
