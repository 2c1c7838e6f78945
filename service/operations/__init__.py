"""What each request does from start to end. It reads the store, calls the mathematics, and commits."""
