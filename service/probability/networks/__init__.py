"""Sources, and the networks, events and definitions that they are compiled to."""
