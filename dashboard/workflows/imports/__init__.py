"""Importing labels and scores: files are read, matched to videos and faces, planned, and then stored as one."""
