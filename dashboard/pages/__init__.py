"""Thin Streamlit pages."""
