"""What all endpoints share: routing, access, bodies, headers, errors and monitoring."""
