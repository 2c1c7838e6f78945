"""The order in which to sum axes out. It decides whether a question takes a millisecond or a year."""

import math
from collections import defaultdict
from collections.abc import Callable, Collection, Iterable, Sequence
from heapq import heapify, heappop, heappush

from service.base.limits import budget
from service.probability.engine.factors import Axis, Scope

Graph = list[set[int]]
Score = Callable[[set[int], Graph, list[int]], int]

HOPELESS = 2**40  # No plan with a step this large is within any limit.
WAITS = HOPELESS // 2
CROWD = 40  # Neighbours. More make a hopeless step, so their pairs are not worth counting.
OPERATIONS_PER_SEARCH_STEP = 100


def _no_fill(around: set[int], graph: Graph, sizes: list[int]) -> int:
    return 0


def _fill(around: set[int], graph: Graph, sizes: list[int]) -> int:
    return sum([len(around - graph[vertex]) for vertex in around]) - len(around)


def _weighted_fill(around: set[int], graph: Graph, sizes: list[int]) -> int:
    size = sizes.__getitem__
    return sum([size(vertex) * (sum(map(size, around - graph[vertex])) - size(vertex)) for vertex in around])


def search(scopes: Sequence[Scope], functions: Sequence[int], keep: Collection[Axis], runs: int = 1) -> dict[Axis, int]:
    """Each axis's rank in the best of a few greedy orders. A dearer rule is tried while `runs` would repay it."""
    index: dict[Axis, int] = {}
    cliques = [[index.setdefault(axis, len(index)) for axis in scope] for scope in scopes]
    axes = list(index)
    graph: Graph = [set() for _ in axes]
    for clique in cliques:
        for vertex in clique:
            graph[vertex].update(clique)
    for vertex, around in enumerate(graph):
        around.discard(vertex)
    sizes = [axis.size for axis in axes]
    kept = set(keep)
    free = [vertex for vertex, axis in enumerate(axes) if axis not in kept]
    account = budget()
    best_cost, best = math.inf, free
    for score in (_no_fill, _weighted_fill, _fill):
        cost, order, steps, has_fill = _greedy(
            graph, sizes, free, [cliques[n] for n in functions], score, min(best_cost, HOPELESS)
        )
        account.planning_steps += steps
        if cost < best_cost:
            best_cost, best = cost, order
        if not has_fill or best_cost * runs < 3 * steps * OPERATIONS_PER_SEARCH_STEP:
            break
        if account.planning_steps + 2 * steps > account.limits.max_planning_steps:
            break
    return {axes[vertex]: rank for rank, vertex in enumerate(best)}


def _greedy(
    original: Graph, sizes: list[int], free: Iterable[int], functions: list[list[int]], score: Score, bound: float
) -> tuple[int, list[int], int, bool]:
    """Always takes the vertex that scores least. One in two unspent functions waits: it would make one dense.

    Returns the entries summed, the order, the steps taken, and whether it added an edge, which another might spare.
    """
    graph = [set(around) for around in original]
    size = sizes.__getitem__
    account = budget()
    steps, allowed = 0, account.limits.max_planning_steps - account.planning_steps

    functions_of: dict[int, set[int]] = defaultdict(set)
    for function, clique in enumerate(functions):
        for vertex in clique:
            functions_of[vertex].add(function)

    def key(vertex: int) -> tuple[int, int, int]:
        nonlocal steps
        around = graph[vertex]
        if len(around) > CROWD:
            return HOPELESS, HOPELESS + len(around), vertex
        steps += 8 + len(around) * (1 if score is _no_fill else 3 + len(around) // 2)
        waits = vertex in functions_of and len(functions_of[vertex]) > 1
        return score(around, graph, sizes) + WAITS * waits, math.prod(map(size, around)), vertex

    keys = {vertex: key(vertex) for vertex in free}
    heap = list(keys.values())
    heapify(heap)
    cost, order, has_fill = 0, [], False
    while keys:
        entry = heappop(heap)
        _, weight, vertex = entry
        if keys.get(vertex) is not entry:
            continue
        # A function is held as codes over its arguments, so its target adds nothing to the step.
        targets = [functions[function][-1] for function in functions_of.get(vertex, ())]
        cost += weight * sizes[vertex] // max(map(size, targets), default=1)
        if cost > bound:
            break
        if steps > allowed:
            advice = "Ask about fewer variables, or observe fewer."
            account.allow("max_planning_steps", account.planning_steps + steps, "Planning takes over {} steps", advice)
        del keys[vertex]
        order.append(vertex)
        for function in list(functions_of.get(vertex, ())):
            for member in functions[function]:
                functions_of[member].discard(function)
        around = graph[vertex]
        changed = set(around)
        for neighbour in around:
            theirs = graph[neighbour]
            theirs.discard(vertex)
            if score is not _no_fill:
                # A new edge spares each common neighbour of its ends some fill.
                for other in around - theirs:
                    if other > neighbour:
                        changed |= theirs & graph[other]
            before = len(theirs)
            theirs |= around
            theirs.discard(neighbour)
            has_fill = has_fill or len(theirs) > before
        for other in changed:
            if other in keys:
                keys[other] = entry = key(other)
                heappush(heap, entry)
    return cost, order + list(keys), steps, has_fill or bool(keys)
