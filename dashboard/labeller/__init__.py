"""The labelling component and its routes."""
