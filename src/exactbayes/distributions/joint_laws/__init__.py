"""Laws of several numbers."""
