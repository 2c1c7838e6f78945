"""Scoring many cases against a source, from JSON or from a file."""

from collections.abc import Sequence
from typing import Any, NamedTuple

from service.base.problems import Problem
from service.formats.sheets.cases import Cases
from service.formats.sheets.options import Options
from service.formats.sheets.raw import RawSheet
from service.operations import questions
from service.operations.asking import CompiledQuestion
from service.probability.learning.skipping import Skipped
from service.probability.questions import answers
from service.probability.questions.batch import batch as score_cases
from service.store.catalog import Catalog


class BatchAnswer(answers.Answer):
    results: list[answers.CaseAnswer | Problem]


def batch(catalog: Catalog, question: questions.BatchQuestion) -> BatchAnswer:
    compiled = CompiledQuestion.of(catalog, question)
    situation = compiled.situation()
    shared = situation.about_evidence(situation.total()) if situation.has_evidence else answers.Answer()
    cases = _known(compiled, question, question.cases)
    answer: BatchAnswer = {"results": score_cases(situation, question.variables, cases), **shared}
    return compiled.completed(answer)


def _known(compiled: CompiledQuestion, question: questions.BatchQuestion, cases: Sequence[Any]) -> Sequence[Any]:
    if question.unknown == "refuse":
        return cases
    skipped = Skipped()
    domains = {name: variable.unpruned.domain for name, variable in compiled.network.variables.items()}
    known = [skipped.without_unknown(case, domains) for case in cases]
    compiled.notes += skipped.notes()
    return known


class ScoredFile(NamedTuple):
    rows: Sequence[Sequence[str]]
    sources: dict[str, int]


def batch_from_file(catalog: Catalog, question: questions.BatchQuestion, raw: RawSheet, options: Options) -> ScoredFile:
    compiled = CompiledQuestion.of(catalog, question)
    network, names = compiled.network, question.variables
    cases = Cases(raw, options, network.variables)
    variables = network.select(names)
    if names:
        cases.refuse_if_known(names)
    results = score_cases(compiled.situation(), names, _known(compiled, question, cases.events))
    return ScoredFile(cases.scored(variables, results), compiled.snapshot.sources())
