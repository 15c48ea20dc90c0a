"""Drawn talking faces with known labels, for the demo and the tests."""
