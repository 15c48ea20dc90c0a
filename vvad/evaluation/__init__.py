"""Folds, metrics and cross-validation."""
