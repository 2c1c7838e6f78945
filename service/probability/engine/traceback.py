"""Walking a finished plan backwards to whole outcomes: the best one, random ones, or all of them."""

from collections.abc import Callable
from typing import Any

import numpy as np

from service.probability.engine.arithmetic import Arithmetic, gathered
from service.probability.engine.factors import Axis, Scope, aligned, shape_of, size_of
from service.probability.engine.plans import Plan
from service.probability.engine.steps import Step
from service.probability.values.arrays import Array, finite_or_zero, ranked, row_keys, run_lengths, unravelled

Codes = dict[Axis, Array]
# Given the weights of all options, where each run of options starts, and each outcome's run: which outcomes
# go on (None for each once), and the option that each takes.
Chooser = Callable[[Array, Array, Array], tuple[Array | None, Array]]


def trace(plan: Plan, slots: list[Any], arithmetic: Arithmetic, count: int, choose: Chooser) -> Codes:
    """The codes of some outcomes on every axis, starting from `count` empty ones. Each has positive weight."""
    codes: Codes = {}
    for taken, left, right in reversed(plan.steps):
        summed = tuple(axis for axis in dict.fromkeys(taken.left + taken.right) if axis not in taken.scope)
        if not summed:
            continue
        # Outcomes that agree on the step's result have the same options, which are worked out once.
        keys = row_keys([codes[axis] for axis in taken.scope], shape_of(taken.scope), count)
        holders, runs = ranked(keys)
        if taken.is_function:
            run_of, weights, options = _function_options(taken, slots[left], slots[right], keys[holders], arithmetic)
        else:
            known = {axis: codes[axis][holders] for axis in taken.scope}
            run_of, weights, options = _options(taken, slots[left], slots[right], known, summed, arithmetic)
        going_on, chosen = choose(weights, np.searchsorted(run_of, np.arange(len(holders))), runs)
        if going_on is not None and len(going_on) > count:
            codes = {axis: column[going_on] for axis, column in codes.items()}
        count = len(chosen)
        codes.update((axis, column.astype(np.int32)) for axis, column in options(chosen).items() if axis in summed)
    return codes


Options = tuple[Array, Array, Callable[[Array], Codes]]


def _options(taken: Step, left: Array, right: Array, known: Codes, summed: Scope, arithmetic: Arithmetic) -> Options:
    run = Axis(len(next(iter(known.values()))) if known else 1)

    def at_known(array: Array, scope: Scope) -> Array:
        fixed = tuple(axis for axis in scope if axis in known)
        free = tuple(axis for axis in scope if axis not in known)
        rows = aligned(array, scope, fixed + free)[tuple(known[axis] for axis in fixed) or None]
        return aligned(rows, (run, *free), (run, *summed))

    product = arithmetic.times(at_known(left, taken.left), at_known(right, taken.right)).ravel()
    positive = np.flatnonzero(product != arithmetic.zero)
    run_of, positions = np.divmod(positive, size_of(summed))
    return run_of, product[positive], lambda chosen: _decoded(positions[chosen], summed)


def _function_options(taken: Step, array: Array, targets: Array, wanted: Array, arithmetic: Arithmetic) -> Options:
    space, product = gathered(array, targets, taken.left, taken.right)
    weights = product.ravel()
    positive = np.flatnonzero(weights != arithmetic.zero)
    codes = _decoded(positive, space)
    codes[taken.right[-1]] = np.broadcast_to(targets[tuple(codes[axis] for axis in taken.right[:-1])], len(positive))
    keys = row_keys([codes[axis] for axis in taken.scope], shape_of(taken.scope), len(positive))
    run_of = np.minimum(np.searchsorted(wanted, keys), len(wanted) - 1)
    matching = np.flatnonzero(wanted[run_of] == keys)
    order = matching[np.argsort(run_of[matching], kind="stable")]
    return (
        run_of[order],
        weights[positive[order]],
        lambda chosen: {axis: column[order[chosen]] for axis, column in codes.items()},
    )


def _decoded(positions: Array, scope: Scope) -> Codes:
    return dict(zip(scope, unravelled(positions, shape_of(scope)), strict=True))


def best(weights: Array, starts: Array, runs: Array) -> tuple[None, Array]:
    """For one outcome, so there is one run."""
    return None, np.argmax(weights, keepdims=True)


def every(weights: Array, starts: Array, runs: Array) -> tuple[Array, Array]:
    counts = run_lengths(starts, len(weights))[runs]
    going_on = np.repeat(np.arange(len(runs)), counts)
    return going_on, np.arange(len(going_on)) + (starts[runs] - (np.cumsum(counts) - counts))[going_on]


def at_random(generator: np.random.Generator) -> Chooser:
    """Draws in proportion to weights that are logs."""

    def draw(logs: Array, starts: Array, runs: Array) -> tuple[None, Array]:
        lengths = run_lengths(starts, len(logs))
        peaks = finite_or_zero(np.maximum.reduceat(logs, starts))
        edges = np.concatenate(([0], np.cumsum(np.exp(logs - peaks.repeat(lengths)))))
        first, end = starts[runs], (starts + lengths)[runs]
        points = edges[first] + generator.random(len(runs)) * (edges[end] - edges[first])
        return None, np.clip(np.searchsorted(edges, points, "right") - 1, first, end - 1)

    return draw
