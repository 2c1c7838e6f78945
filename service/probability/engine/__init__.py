"""Exact inference by variable elimination: summing a product of factors without ever building the product.

Read the modules in this order:

- `factors`: what a network looks like to the engine, and `evidence`: what has been observed in it.
- `ordering` chooses the order in which to sum the axes out, by min-fill and its relatives.
- `plans` turns an order into pairwise `steps` by bucket elimination, and `backward` adds those for marginals.
- `costs` says what a plan will take, so that a question can be refused before anything is allocated.
- `contraction` gathers the factors that one question needs, and runs a plan over them in an `arithmetic`.
  It tries doubles first, and `underflow` tells it when it needs logs.
- `inference` is the way in for sums, with `all_marginals` as its short cut for a stored network.
- `outcomes` is the way in for whole outcomes, which `traceback` reads off a finished run.
"""
