string name
uint64[] example_ids
uint64[] negative_example_ids  # reserved: always empty
string parent
string[] instances
uint32 caption_count  # reserved: always 0
