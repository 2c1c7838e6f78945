"""Learning tables from cases: by counting them and, where they have gaps, by expectation-maximization."""
