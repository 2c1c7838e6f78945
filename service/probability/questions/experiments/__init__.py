"""Experiments: comparing arms from their counts alone, with no network and no grid.

- `arms` reads each arm's cases off a table.
- `rates` compares Beta distributions, which `betas` describes, by `quadrature`. `ratios` gives their lifts.
- `means` compares means by the Bayesian bootstrap.
- `compare` is the way in for a verdict, and `choosing` for Thompson sampling.
"""
