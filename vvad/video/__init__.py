"""Decoding, the playback copy and sound."""
