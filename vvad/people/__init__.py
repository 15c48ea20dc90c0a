"""Grouping the tracks of a video into people."""
