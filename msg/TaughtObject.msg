string name
uint64[] example_ids
uint64[] negative_example_ids  # corrections
string parent
string[] instances
uint32 caption_count  # above 0 for a word that was learned from captions
