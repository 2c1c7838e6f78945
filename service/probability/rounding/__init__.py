"""Rounded arithmetic that bounds its own error, and works doubtful entries out again in interval arithmetic."""
