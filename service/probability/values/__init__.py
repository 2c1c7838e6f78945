"""Arrays of numbers that never underflow, their notation, and the values that variables take."""
