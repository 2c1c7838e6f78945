"""Many cases against one network: the same steps as for one, along an axis of cases.

Cases that give one value for each of the same variables are `alike`: their values index the tables. The rest are
`assorted`: each variable that any of them observes gets an indicator, which is all ones for a case that does not.
Either way the cases go through the engine in chunks of one size, which share a plan.
"""

import math
from collections import defaultdict
from collections.abc import Callable, Sequence
from typing import Any

import numpy as np

from service.base.limits import budget
from service.base.problems import Problem, invalid
from service.probability.engine.evidence import Evidence
from service.probability.engine.factors import Axis, indicator, shape_of
from service.probability.engine.inference import PLANNING_OPERATIONS, SEARCH_OPERATIONS
from service.probability.engine.plans import Plan
from service.probability.expressions.operators import is_rounded
from service.probability.networks import conflicts
from service.probability.networks.events import Finding, findings, observed
from service.probability.questions.answers import CaseAnswer
from service.probability.questions.basics import MarginalsLayout
from service.probability.questions.situation import Situation
from service.probability.tables.frame import allow_rows
from service.probability.values.arrays import Array, ranked, row_keys
from service.probability.values.domains import encode
from service.probability.values.notation import write_numbers

GROUP = 32  # Cases that observe the same variables are worth a plan of their own from this many.
CHUNK_ENTRIES = 2**21  # Held at once for a chunk of cases.
CHUNK_OPERATIONS_PER_STEP = 100_000  # A chunk that does less spends its time on calls, so it may hold more.
# These bytes of the memory limit are set aside for each entry that a plan holds, which leaves room for scratch.
CHUNK_BYTES_PER_ENTRY = 32
LEAST_CHUNK = 2  # Cases. An axis with one position would be left out of a plan.
# These are nanoseconds and bytes, which benchmarks/charges.py checks.
MASK_OPERATIONS, MASK_BYTES = 4, 24  # For one entry of an indicator.
CASE_OPERATIONS, OBSERVED_OPERATIONS = 5000, 800  # To read a case, and each variable that it observes.
ASSORTED_SLOWDOWN = 3  # A case that is read on its own takes this many times as long.
ALONE_OPERATIONS = 150_000  # To score a case on its own, apart from its plan.
SUGGESTION_OPERATIONS = 1000  # To compare a mistaken name with one of the network's.
STACKED_SLOWDOWN = 3  # An operation on the arrays of a chunk takes this much longer, since they outgrow the cache.
MOST_SAMPLED, CASES_PER_SAMPLED = 5, 20  # So many cases are planned on their own, to judge what all would cost.
SEARCH_SHARE = 10  # A search that may be in vain can take one part in this many of the time of scoring one by one.
ENOUGH_TO_JUDGE = 50  # Once so many cases are scored one by one, the rest are taken to cost as much.
GOLDEN_RATIO = 0.618034  # The fractional parts of its multiples are evenly spread.
SPARE_SHARE = 100  # A batch that has less than about one part in this many of its operations left is given up.

Result = CaseAnswer | Problem
_IMPOSSIBLE = Problem("impossible-evidence", "")  # It stands for a refusal that is yet to be worded.
Stack = Callable[[Array, Axis], Evidence]  # Some of a group's cases, as evidence along an axis.


def batch(situation: Situation, names: Sequence[str] | None, cases: Sequence[Any]) -> list[Result]:
    """For each case, its marginals and the log of its probability (with what all cases share), or its problem."""
    budget().allow("max_cases", len(cases), "The batch has {} cases", "Send it in parts.")
    budget().spend(_operations_to_read(cases), 0, "The batch", "Send it in parts.")
    cases = list(map(_without_nulls, cases))
    scorer = _Scorer(situation, names, len(cases))
    groups: dict[Any, list[int]] = {}  # By the names that the cases observe. Malformed cases are under None.
    for position, case in enumerate(cases):
        groups.setdefault(tuple(case) if type(case) is dict else None, []).append(position)
    known = situation.network.variables
    situation.refuse_outgrown(scorer.layout.nodes)
    situation.refuse_outgrown(known[name].node for group in groups for name in group or () if name in known)
    results: dict[int, Result] = {}
    others: list[int] = []
    for observed_names, positions in groups.items():
        is_worth_a_plan = observed_names is not None and (len(positions) >= GROUP or len(groups) == 1)
        if is_worth_a_plan and (alike := scorer.alike([cases[position] for position in positions])):
            results.update(zip(positions, alike, strict=True))
        else:
            others += positions
    results.update(zip(others, scorer.assorted([cases[position] for position in others]), strict=True))
    _name_conflicts(situation, cases, results)
    return [_placed(results[position], position) for position in range(len(cases))]


def _operations_to_read(cases: Sequence[Any]) -> int:
    observations = sum([len(case) for case in cases if type(case) is dict])
    return CASE_OPERATIONS * len(cases) + OBSERVED_OPERATIONS * observations


def _without_nulls(case: Any) -> Any:
    if type(case) is not dict or None not in case.values():
        return case
    return {name: value for name, value in case.items() if value is not None}


def _name_conflicts(situation: Situation, cases: Sequence[Any], results: dict[int, Result]) -> None:
    """The impossible cases share one allowance for the search, which goes to the earliest."""
    account, network = budget(), situation.network
    end = account.operations + conflicts.SEARCH_OPERATIONS
    for position in sorted(position for position, result in results.items() if result is _IMPOSSIBLE):

        def of_case(case: Any = cases[position]) -> list[Finding]:
            return [*findings(network, case, None), *situation.findings()]

        results[position] = conflicts.impossible(network, of_case, end - account.operations)


def _placed(result: Result, position: int) -> Result:
    """A problem is made to point at its case."""
    if isinstance(result, Problem):
        return Problem(result.code, result.detail, "cases", position, *result.place)
    return result


def _own_problem(problem: Problem) -> Problem:
    """The problem, as one case's result. A busy server or a spent budget refuses the whole batch instead."""
    if problem.code == "busy":
        raise problem
    budget().foresee(budget().operations // SPARE_SHARE, "The batch", "Send it in parts.")
    return problem.with_traceback(None)


class _Scorer:
    """Finds the marginals of cases, given also the evidence that they all share."""

    def __init__(self, situation: Situation, names: Sequence[str] | None, count: int) -> None:
        self.network, self.exact = situation.network, situation.exact
        variables = self.network.select(names)
        self.hazards = [hazard for variable in variables for hazard in variable.hazards]
        self.layout = MarginalsLayout(variables)
        entries = self.layout.size * count
        text = count * sum(len(name) + sum(map(len, values)) for name, values in self.layout.keys)
        allow_rows(entries, 1, "The answer", "Name fewer variables, or send fewer cases.", text)
        self.shared = situation.evidence.unsliced()

    def alike(self, cases: Sequence[dict[str, Any]]) -> list[Result] | None:
        """Cases with one value for each of the same variables, read by column. None unless all are like that.

        `assorted` gives the same answers, but takes 2.5 to 3 times as long: 370 ms against 120 ms for 10,000 cases
        of the ALARM network with 20 values each.
        """
        found = [self.network.variables.get(name) for name in cases[0]]
        variables = [variable.unpruned.on_own_axis() for variable in found if variable and not variable.hazards]
        if len(variables) < len(found) or self.hazards:
            return None
        columns: dict[Axis, Array] = {}
        for variable, column in zip(variables, zip(*map(dict.values, cases), strict=True), strict=True):
            if is_rounded(variable.domain):
                return None
            try:
                codes = encode(variable.name, column, variable.domain)[1]
            except Problem:
                return None
            if variable.axis.size > 1:
                columns[variable.axis] = codes
        if not columns:
            return None
        # Equal cases are scored once.
        holders, ranks = ranked(row_keys(list(columns.values()), shape_of(columns), len(cases)))
        nodes = tuple(variable.node for variable in variables)

        def stack(rows: Array, axis: Axis) -> Evidence:
            return Evidence({fixed: codes[holders[rows]] for fixed, codes in columns.items()}, (), nodes, cases=axis)

        def single(row: int) -> Evidence:
            return Evidence({fixed: int(codes[holders[row]]) for fixed, codes in columns.items()}, (), nodes)

        distinct = self._all(len(holders), stack, single)
        return list(map(distinct.__getitem__, ranks.tolist()))

    def assorted(self, cases: Sequence[Any]) -> list[Result]:
        """Any cases. Those that observe each variable on its own go together, as indicators."""
        budget().spend((ASSORTED_SLOWDOWN - 1) * _operations_to_read(cases), 0, "The batch", "Send it in parts.")
        results: list[Any] = [self._evidence(case) for case in cases]
        stackable: dict[int, Evidence] = {}
        for position, evidence in enumerate(results):
            if isinstance(evidence, Problem):
                continue
            if all(len(factor.scope) == 1 for factor in evidence.factors):
                stackable[position] = evidence
            else:
                results[position] = self._alone(evidence)
        each = list(stackable.values())
        together = self._all(len(each), _indicators(each), each.__getitem__)
        for position, result in zip(stackable, together, strict=True):
            results[position] = result
        return results

    def _evidence(self, case: Any) -> Evidence | Problem:
        try:
            if type(case) is not dict:
                raise invalid('A case is an object, such as {"Test": "positive"}.')
            evidence = observed(self.network, case)
            if self.hazards:
                self.network.engine.check(self.hazards, self._with_shared(evidence))
        except Problem as problem:
            if problem.code == "unknown-variable":
                budget().spend(SUGGESTION_OPERATIONS * len(self.network.variables), 0, "The batch", "Send it in parts.")
            return _own_problem(problem)
        return evidence

    def _with_shared(self, evidence: Evidence) -> Evidence:
        return evidence.including(self.shared.factors, self.shared.nodes, self.shared.scale)

    def _all(self, count: int, stack: Stack, single: Callable[[int], Evidence]) -> list[Result]:
        """The results of `count` cases, whose evidence `stack` gives for several at once, and `single` for one."""
        plan = self._chunk_plan(count, stack, single) if count > 1 else None
        if plan is None:
            return self._one_by_one(count, single)
        (axis,) = plan.output
        results: list[Result] = []
        for start in range(0, count, axis.size):
            rows = np.arange(start, start + axis.size)
            # The last chunk is filled up with repeats, and so all have the one plan.
            results += self._scored(stack(rows % count, axis), plan)[: count - start]
        return results

    def _one_by_one(self, count: int, single: Callable[[int], Evidence]) -> list[Result]:
        """The first to be scored are spread through the batch, so that they soon show whether it is too large."""
        account = budget()
        operations_before = account.operations
        results: dict[int, Result] = {}
        for row in sorted(range(count), key=lambda row: row * GOLDEN_RATIO % 1):
            results[row] = self._alone(single(row))
            rest = (account.operations - operations_before) / len(results) * (count - len(results))
            if len(results) < ENOUGH_TO_JUDGE:
                account.expect(rest)
            else:
                account.foresee(rest, "The batch", "Send it in parts.")
        return [results[row] for row in range(count)]

    def _chunk_plan(self, count: int, stack: Stack, single: Callable[[int], Evidence]) -> Plan | None:
        """The plan for one chunk. None if each case is better off with a plan of its own."""
        try:
            evidence = stack(np.arange(count), Axis(count))
            for_all = self._plan(evidence) if evidence.fixed else self._plan_if_quicker(evidence, count, single)
        except Problem as problem:
            _own_problem(problem)
            return None
        if for_all is None:
            return None
        most_entries = budget().limits.max_memory_bytes / CHUNK_BYTES_PER_ENTRY
        if LEAST_CHUNK * for_all.peak_entries / count > most_entries:
            return None
        budget().foresee(for_all.operations, "The batch", "Send it in parts.")
        size = _chunk_size(for_all, count, most_entries)
        if size == count:
            return for_all
        return self._plan(stack(np.arange(size), Axis(size)), like=for_all)

    def _plan_if_quicker(self, stacked: Evidence, count: int, single: Callable[[int], Evidence]) -> Plan | None:
        """The plan for all the assorted cases, unless one by one is quicker.

        It has the ancestors of all that any case observes, and no observation cuts a loop, so it can be far dearer.
        """
        plan = self._plan(stacked, may_search=False)
        together = STACKED_SLOWDOWN * plan.operations
        search = SEARCH_OPERATIONS * plan.slot_of_one
        may_repay_search = self.network.engine.reused and together > search
        if together <= ALONE_OPERATIONS * count and not may_repay_search:
            return plan
        one_by_one = self._operations_one_by_one(count, single)
        if may_repay_search and min(together + search, SEARCH_SHARE * search) < one_by_one:
            plan = self._plan(stacked)
        return plan if STACKED_SLOWDOWN * plan.operations <= one_by_one else None

    def _operations_one_by_one(self, count: int, single: Callable[[int], Evidence]) -> float:
        """An estimate, from a few cases that are spread through the batch."""
        sampled = min(MOST_SAMPLED, math.ceil(count / CASES_PER_SAMPLED))
        plans = [self._plan(single(n * count // sampled)) for n in range(sampled)]
        planning = PLANNING_OPERATIONS if self.network.engine.reused else SEARCH_OPERATIONS
        operations = sum(ALONE_OPERATIONS + plan.operations + planning * len(plan.steps) for plan in plans)
        return operations * count / sampled

    def _plan(self, evidence: Evidence, like: Plan | None = None, may_search: bool = True) -> Plan:
        return self.network.engine.plan_marginals(
            self.layout.axes, self.layout.nodes, self._with_shared(evidence), like, may_search
        )

    def _alone(self, evidence: Evidence) -> Result:
        budget().spend(ALONE_OPERATIONS, 0, "The batch", "Send it in parts.")
        try:
            return self._scored(evidence)[0]
        except Problem as problem:
            return _own_problem(problem)

    def _scored(self, evidence: Evidence, plan: Plan | None = None) -> list[Result]:
        layout, evidence = self.layout, self._with_shared(evidence)
        engine = self.network.engine
        if plan is None:
            flat, totals = engine.marginals(layout.axes, layout.nodes, evidence, self.exact)
        else:
            flat, totals = engine.marginals_by_case(layout.axes, layout.nodes, evidence, self.exact, plan)
        cells = iter(write_numbers(layout.normalized(flat).rearranged(np.transpose), self.exact))
        logs = (totals * evidence.scale).logs().tolist()
        documents: list[CaseAnswer] = [{"marginals": layout.keyed(cells), "log_evidence": log} for log in logs]
        return [
            document if is_possible else _IMPOSSIBLE
            for document, is_possible in zip(documents, totals.signs().tolist(), strict=True)
        ]


def _chunk_size(for_all: Plan, count: int, most_entries: float) -> int:
    """Small chunks suit the processor's cache, but each repeats the calls of every step. Memory overrules both."""
    cuts_for_cache = for_all.peak_entries // CHUNK_ENTRIES
    worthwhile_cuts = for_all.operations // (CHUNK_OPERATIONS_PER_STEP * (1 + len(for_all.steps)))
    cuts_for_memory = int(for_all.peak_entries / most_entries)
    chunks = 1 + max(min(cuts_for_cache, worthwhile_cuts), cuts_for_memory)
    return max(math.ceil(count / chunks), LEAST_CHUNK)


def _indicators(each: Sequence[Evidence]) -> Stack:
    """Every chunk has an indicator for each variable that any case observes, so one plan serves all chunks."""
    fixed: dict[Axis, list[int]] = defaultdict(lambda: [-1] * len(each))  # -1 is for a case that does not fix the axis.
    for column, evidence in enumerate(each):
        for axis, code in evidence.fixed.items():
            fixed[axis][column] = code
    axes = dict.fromkeys([*fixed, *(factor.scope[0] for evidence in each for factor in evidence.factors)])
    entries = len(each) * sum(shape_of(axes))
    budget().spend(MASK_OPERATIONS * entries, MASK_BYTES * entries, "The batch", "Send it in parts.")
    masks = {axis: np.ones((axis.size, len(each)), bool) for axis in axes}
    for axis, codes in zip(fixed, map(np.array, fixed.values()), strict=True):
        masks[axis] &= (codes < 0) | np.equal.outer(np.arange(axis.size), codes)
    for column, evidence in enumerate(each):
        for factor in evidence.factors:
            masks[factor.scope[0]][:, column] &= factor.floats > 0
    nodes = tuple(dict.fromkeys(node for evidence in each for node in evidence.nodes))

    def stack(rows: Array, cases: Axis) -> Evidence:
        factors = tuple(indicator([axis, cases], mask.take(rows, 1)) for axis, mask in masks.items())
        return Evidence({}, factors or (indicator([cases], np.ones(cases.size)),), nodes, cases=cases)

    return stack
