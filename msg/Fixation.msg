uint8 OUTCOME_UNKNOWN=0  # no taught object scored above the threshold
uint8 OUTCOME_IRRELEVANT=1  # recognised, but not asked for
uint8 OUTCOME_UNCONFIRMED=2  # asked for; a later frame has to show it again
uint8 OUTCOME_FOUND=3
uint8 OUTCOME_CUE=4  # not asked for, but a target is likely near it

float32 x
float32 y
Box box
string label  # a taught name, or "unknown"
uint8 outcome
string best_label  # the taught name that fits best, however badly
float32 score  # of best_label, from 0 to 1
string runner_up
float32 runner_up_score
float32 salience  # from 0 to 1
float32 priority  # orders fixations: a target's relevance times how likely it is here; 0 in the paper profile
bool has_bearing  # true if the camera is calibrated
geometry_msgs/Vector3 bearing  # unit vector in the image's frame
