"""Working with annotators: dealing out videos, measuring agreement, and building the reference."""
