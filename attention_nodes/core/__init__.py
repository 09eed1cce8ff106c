"""What every other package builds on. It imports nothing of ours."""
