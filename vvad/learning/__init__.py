"""Kernels and classifiers that know nothing of faces."""
