"""Evaluating a source on cases whose target is known: withhold it, score the cases, and compare."""

from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass, replace
from typing import Any

import numpy as np

from service.base.problems import Problem, invalid, quoted
from service.formats.sheets.cells import folded
from service.operations import questions
from service.operations.scoring import Scoring, allow_events
from service.probability.learning.cases import GAP, Cases
from service.probability.learning.matching import REFUSE
from service.probability.learning.written import of_case
from service.probability.questions import metrics
from service.probability.questions.batch import score_events
from service.probability.questions.scores import Scores
from service.probability.values.arrays import Array
from service.probability.values.domains import Domain
from service.probability.values.numbers import Numbers, Rational
from service.store.catalog import Catalog

MOST_CAUSES = 5
Reader = Callable[[Mapping[str, Domain]], Cases]  # Reads a file against the source's variables.


@dataclass(frozen=True, kw_only=True)
class EvaluationQuestion(questions.Question):
    target: str
    cases: Sequence[Any] = ()
    ignore: Sequence[str] = ()
    unknown: str = REFUSE


def evaluate(catalog: Catalog, question: EvaluationQuestion) -> metrics.Evaluation:
    allow_events(question.cases)
    evaluator = _Evaluator(Scoring(catalog, question, question.unknown), question)
    withheld = {question.target, *question.ignore}
    truths = [case.get(question.target) if type(case) is dict else None for case in question.cases]
    events = [_without(case, withheld) for case in question.cases]
    actual = np.array(list(map(evaluator.code_of, truths)), np.intp)
    scores = evaluator.scoring.events([question.target], events)
    return evaluator.answer(scores, actual, Rational(np.ones(len(events), np.int64)), truths.__getitem__, of_case)


def _without(case: Any, names: set[str]) -> Any:
    if type(case) is not dict:
        return case
    return {name: value for name, value in case.items() if name not in names}


def _is_one_value(truth: Any) -> bool:
    return truth is not None and not isinstance(truth, list | dict)


def evaluate_file(catalog: Catalog, question: EvaluationQuestion, read: Reader) -> metrics.Evaluation:
    scoring = Scoring(catalog, question, question.unknown)
    # The target names a column, as it did for the upload, so its case is free.
    alike = [name for name in scoring.domains if folded(name) == folded(question.target)]
    target = alike[0] if len(alike) == 1 else question.target
    evaluator = _Evaluator(scoring, replace(question, target=target))
    cases = read(scoring.domains)
    if target not in cases.columns:
        raise invalid(f"The file has no column for {quoted(target)}, so there is nothing to compare with.", "target")
    if (is_negative := cases.times.signs() < 0).any():
        raise cases.locate(invalid("A case cannot count for less than 0."), int(is_negative.argmax()), None)
    scoring.compiled.notes += cases.notes
    column = cases.columns[target]
    others = {name: own for name, own in cases.columns.items() if name != target}
    scores = scoring.cases([target], replace(cases, columns=others))

    def truth(row: int) -> Any:
        return None if column.codes[row] == GAP else column.domain.value(column.codes[row])

    def described(problem: Problem, row: int) -> str:
        return cases.locate(problem, row, None).detail

    return evaluator.answer(scores, column.codes_in(evaluator.domain), cases.times, truth, described)


class _Evaluator:
    def __init__(self, scoring: Scoring, question: EvaluationQuestion) -> None:
        self.scoring, self.target, self.unknown = scoring, question.target, question.unknown
        self.variable = self.scoring.network.variable(self.target, "target")
        self.domain = self.variable.unpruned.domain  # A true value may be one that the source rules out.
        if self.target in question.ignore:
            raise invalid(f"{quoted(self.target)} is the target, so it cannot be ignored.", "ignore")
        self.shared = self.scoring.shared_evidence()

    def code_of(self, truth: Any) -> int:
        code = self.domain.find(truth) if _is_one_value(truth) else None
        return GAP if code is None else code

    def answer(
        self,
        scores: Scores,
        actual: Array,
        times: Rational,
        truth: Callable[[int], Any],
        described: Callable[[Problem, int], str],
    ) -> metrics.Evaluation:
        """`truth` gives a row's target as it was written, and `described` words a problem of a row."""
        counts = times.signs() > 0
        is_scored = counts & (scores.places >= 0) & (actual != GAP)
        is_unscored = counts & ~is_scored
        causes = self._causes(scores, np.flatnonzero(is_unscored), truth)
        notes = [described(problem, row) for row, problem in causes.items()]
        mistakes = [problem.code for row, problem in causes.items() if scores.places[row] < 0]
        if self.unknown == REFUSE and "unknown-value" in mistakes:
            notes.append("To read a value that its variable lacks as a gap, set unknown=skip.")
        if not is_scored.any():
            raise invalid(" ".join(["No case can be scored.", *notes]), "cases")
        logs = scores.marginals(Numbers.logs)[scores.places[is_scored]]
        predictions = metrics.Predictions(logs, actual[is_scored], times[is_scored])
        answer = metrics.evaluation(predictions, self._prior_logs(), self.variable, times.masked(is_unscored).total())
        if answer["log_loss"] is None:
            notes.append("The log loss is infinite, since a true value had probability 0. Smoothing prevents that.")
        answer["notes"] = notes
        answer.update(self.shared)
        return self.scoring.compiled.completed(answer)

    def _causes(self, scores: Scores, rows: Array, truth: Callable[[int], Any]) -> dict[int, Problem]:
        """The first few different ones, each by the first row that has it."""
        first_rows: dict[tuple[int, str], int] = {}
        for row, place in zip(rows.tolist(), scores.places[rows].tolist(), strict=True):
            first_rows.setdefault((0, scores.problem(place).detail) if place < 0 else (1, repr(truth(row))), row)
            if len(first_rows) == MOST_CAUSES:
                break
        places = {row: int(scores.places[row]) for row in first_rows.values()}
        return {
            row: scores.problem(place) if place < 0 else self._unusable(truth(row)) for row, place in places.items()
        }

    def _unusable(self, truth: Any) -> Problem:
        try:
            if _is_one_value(truth):
                self.domain.code(self.target, truth)
        except Problem as problem:
            return problem
        return invalid(f"It has no single value of {quoted(self.target)} to compare with.")

    def _prior_logs(self) -> Array:
        scores = score_events(self.scoring.situation, [self.target], [{}])
        if (place := int(scores.places[0])) < 0:
            raise scores.problem(place)
        return scores.marginals(Numbers.logs)[place]
