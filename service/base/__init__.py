"""What every layer uses: refusals, limits and caches."""
