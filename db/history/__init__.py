"""The change log: the operations that edit labels and tracks, and their undoing."""
