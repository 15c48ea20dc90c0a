"""A method is features plus a learner, under a name."""
