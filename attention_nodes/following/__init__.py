"""Following: holding what was found, from frame to frame."""
