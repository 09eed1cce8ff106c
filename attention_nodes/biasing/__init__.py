"""Biasing: visual long-term memory."""
