"""Labelling: storing edits, making suggestions, and queueing what is worth a look."""
