"""Every query that the dashboard makes, by subject."""
