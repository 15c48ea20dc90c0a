"""What several formats share when they read: text, tables, times and words."""
