"""Finished numbers in, Plotly figure out."""
