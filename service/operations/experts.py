"""Explaining an answer, and deciding what to do."""

from collections.abc import Mapping
from dataclasses import dataclass
from typing import Any

from service.operations import questions
from service.operations.asking import CompiledQuestion
from service.probability.questions import explain as explaining
from service.store.catalog import Catalog


@dataclass(frozen=True, kw_only=True)
class ExplainQuestion(questions.EventQuestion):
    given: Mapping[str, Any]


def explain(catalog: Catalog, question: ExplainQuestion) -> explaining.Explanation:
    compiled = CompiledQuestion.of(catalog, question)
    return compiled.completed(explaining.explain(compiled.situation(), question.event, question.given))
