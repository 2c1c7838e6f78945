"""The endpoints, a module for each resource. Each is a few lines that hand a checked request to an operation."""
