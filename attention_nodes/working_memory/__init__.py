"""Working memory: the task, and what has been found."""
