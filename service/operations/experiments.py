"""Questions about the arms of an experiment. They read one table's counts, and compile no network."""

from service.base.problems import invalid, within
from service.operations import questions
from service.operations.asking import seed_of, with_sources
from service.operations.resolving import single_tables
from service.operations.specs import build_source
from service.probability.networks.sources import Entry
from service.probability.questions.answers import ChoicesAnswer, ComparisonAnswer
from service.probability.questions.experiments import compare as comparing
from service.probability.questions.experiments.arms import Arms, with_seen_counts
from service.probability.tables.counted import CountedTable
from service.store.catalog import Catalog
from service.store.snapshot import Snapshot


def compare(catalog: Catalog, question: questions.CompareQuestion) -> ComparisonAnswer:
    table, snapshot, entries = _read(catalog, question)
    arms = Arms(table.head, question.by, question.given)
    contest = comparing.contest_of(arms, question.baseline, question.best, question.interval)
    if question.value is not None:
        answer = comparing.compare_means(arms, table.tally, question.value, contest)
    else:
        answer = comparing.compare_rates(arms, table.tally, question.event, question.prior, contest)
    return with_sources(answer, snapshot, entries)


def choose(catalog: Catalog, question: questions.ChooseQuestion) -> ChoicesAnswer:
    table, snapshot, entries = _read(catalog, question)
    arms = Arms(table.head, question.by, question.given)
    counts = comparing.outcome_counts(arms, table.tally, question.event)
    shapes = comparing.beta_shapes(arms, counts.floats(), question.prior)
    seed = seed_of(question.seed)
    answer: ChoicesAnswer = {
        "choices": comparing.choose(arms, shapes, question.best, question.size, seed),
        "seed": seed,
    }
    return with_sources(answer, snapshot, entries)


def _read(catalog: Catalog, question: questions.ArmsQuestion) -> tuple[CountedTable, Snapshot, list[Entry]]:
    entries = build_source(question.source, "source")
    if len(entries) > 1:
        raise invalid("An experiment is one table, whose counts have a variable for the arms.", "source")
    snapshot = Snapshot(catalog, entries)
    with within("source"):
        (table,) = single_tables(snapshot, entries)
    return with_seen_counts(table), snapshot, entries
