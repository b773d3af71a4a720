"""The decoder and its rules."""
