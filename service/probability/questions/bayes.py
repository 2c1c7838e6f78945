"""From a prior and observations to a posterior, with the working."""

from collections.abc import Iterator, Sequence
from typing import Any

import numpy as np

from service.probability.arrays import Array, ranked, row_keys, unravelled
from service.probability.engine.contraction import NOTHING, Evidence
from service.probability.engine.factors import Scope, shape_of, size_of
from service.probability.engine.outcomes import FEWER
from service.probability.events import Finding, with_likelihood
from service.probability.limits import budget
from service.probability.network import Network
from service.probability.numbers import ONE, WHOLE, Numbers
from service.probability.problems import Problem, within
from service.probability.questions import basics
from service.probability.questions.likelihoods import (
    Data,
    Likelihood,
    Observation,
    from_formula,
    from_table,
    repeated,
    times,
)
from service.probability.questions.situation import Answer, Situation
from service.probability.questions.view import View
from service.probability.tables.rows import distinct_rows, encode_columns, in_column, refuse_duplicates, transposed
from service.probability.tables.table import Frame, Table, allow_rows
from service.probability.written import read_numbers, write_cells


class Hypotheses:
    """The outcomes that the prior allows or lists, as a frame, and their positions on the view's axes."""

    def __init__(self, situation: Situation, names: Sequence[str] | None) -> None:
        network = situation.network
        self.view = view = View(network, situation.select(names))
        budget().allow_entries(size_of(view.axes), "The hypothesis", FEWER)
        prior = network.engine.joint(view.axes, view.nodes, NOTHING, situation.exact)
        names = tuple(variable.name for variable in view.variables)
        placement = network.placements.get(names[0])
        if placement and placement.table.frame.names == names:
            # A belief keeps its rows, those at 0 included, from one update to the next.
            self.frame = frame = placement.table.frame
            on_own_axes = placement.rows is None and frame.listed is not None
            self.positions = row_keys(frame.codes(), frame.sizes, len(frame)) if on_own_axes else np.arange(len(frame))
        else:
            is_one = len(names) == 1 and size_of(view.axes) == len(view.variables[0].domain)
            positions = np.arange(len(prior)) if is_one else np.flatnonzero(prior.signs())
            codes = dict(zip(view.axes, unravelled(positions, shape_of(view.axes)), strict=True))
            domains = [variable.domain for variable in view.variables]
            self.frame, holders, _ = distinct_rows((), names, domains, view.decode(codes, len(positions)))
            self.positions = positions[holders]
        self.prior = prior[self.positions]

    def likelihood(self, rows: Sequence[Any], data: Data, exact: bool) -> Likelihood:
        """From rows that name every hypothesis once."""
        frame = self.frame
        *columns, cells = transposed(rows, [*frame.names, "the likelihood"])
        try:
            _, codes = encode_columns(frame.names, columns, dict(zip(frame.names, frame.domains, strict=True)))
        except Problem as problem:
            problem.code = problem.code.replace("unknown-value", "incompatible-tables")
            raise
        with in_column(len(columns)):
            numbers = read_numbers(cells)
        written, _, ranks = distinct_rows((), frame.names, frame.domains, codes)
        refuse_duplicates(written, ranks, "incompatible-tables")
        row_of = _matches(frame, codes)
        if (missing := (row_of < 0) & (self.prior.signs() > 0)).any():
            hypothesis = frame.describe_row(int(missing.argmax()))
            raise Problem("incompatible-tables", f"The likelihood has no row for {hypothesis}.")
        size = size_of(self.view.axes)
        placed = numbers[row_of].masked(row_of >= 0).placed(self.positions, size)
        return Likelihood(self.view.axes, repeated(placed.reshape(1, size), data.counts, exact), self.view.nodes)

    def at_each(self, axes: Scope, numbers: Numbers) -> Numbers:
        """Flat numbers over some of the view's axes, at each hypothesis."""
        if axes == self.view.axes:
            return numbers[self.positions]
        codes = dict(zip(self.view.axes, unravelled(self.positions, shape_of(self.view.axes)), strict=True))
        return numbers[row_keys([codes[axis] for axis in axes], shape_of(axes), len(self.positions))]


def _matches(frame: Frame, codes: Sequence[Array]) -> Array:
    """For each row of the frame, the row of `codes` that equals it, or -1."""
    count = len(codes[0])
    both = [np.concatenate(pair) for pair in zip(codes, frame.codes(), strict=True)]
    _, ranks = ranked(row_keys(both, frame.sizes, count + len(frame)))
    row_of = np.full(ranks.max() + 1, -1)
    row_of[ranks[:count]] = np.arange(count)
    return row_of[ranks[count:]]


def bayes(
    network: Network, observations: Sequence[Observation], names: Sequence[str] | None, exact: bool, working: bool
) -> Answer:
    """A prior that has outgrown its grid is no fault, since the observations may bring it back."""
    is_one_table = len(set(network.placements.values())) == 1
    if not is_one_table and size_of(View(network, network.select(names)).axes) > budget().limits.max_entries:
        # Too many combinations, but the possible ones may be few: as one table, they are one axis.
        network = Network([basics.joint(Situation(network, NOTHING, exact, discrete=True), None)["distribution"]])
    hypotheses = Hypotheses(Situation(network, NOTHING, exact, discrete=True), names)
    frame, view = hypotheses.frame, hypotheses.view
    allow_rows(len(frame), len(frame.names) + (8 if working else 1), "The answer", "Use coarser grids.")
    # Likelihoods over the same axes are multiplied as they come, so memory does not grow with their number.
    products: dict[Scope, Likelihood] = {}
    for position, observation in enumerate(observations):
        with within("observations", position):
            new = _likelihood(network, hypotheses, observation, exact)
        old = products.get(new.axes)
        products[new.axes] = Likelihood(new.axes, times(old.numbers, new.numbers), new.nodes) if old else new
    evidence = Evidence()
    for product in products.values():
        evidence = with_likelihood(evidence, product.axes, product.numbers, product.nodes)

    def findings() -> Iterator[Finding]:
        for position, observation in enumerate(observations):
            likelihood = _likelihood(network, hypotheses, observation, exact=False)
            alone = with_likelihood(NOTHING, likelihood.axes, likelihood.numbers, likelihood.nodes)
            yield Finding(f"observations/{position}{observation.summary}", alone)

    situation = Situation(network, evidence, exact, findings=findings)
    joint = network.engine.joint(view.axes, view.nodes, evidence, exact)[hypotheses.positions]
    total = situation.possible(joint.total())
    inexact = bool(network.inexact) or any(each.table and each.table.inexact for each in observations)
    posterior = Table(frame, joint.normalized(WHOLE), inexact=inexact)
    answer = {"distribution": posterior, **situation.about_evidence(total)}
    if working:
        answer["bayes_table"] = _working(hypotheses, list(products.values()), joint * evidence.scale, posterior, exact)
    return answer


def _likelihood(network: Network, hypotheses: Hypotheses, observation: Observation, exact: bool) -> Likelihood:
    data = Data(observation, network)
    if observation.table is not None:
        return from_table(network, observation.table, observation.observed, data, exact)
    with within("likelihood"):
        if isinstance(observation.likelihood, str):
            return from_formula(network, observation.likelihood, data, exact)
        return hypotheses.likelihood(observation.likelihood or (), data, exact)


def _working(
    hypotheses: Hypotheses, products: Sequence[Likelihood], joint: Numbers, posterior: Table, exact: bool
) -> Answer:
    prior, frame = hypotheses.prior, hypotheses.frame
    allow_rows(len(frame), len(frame.names) + 4, "The Bayes table", text=frame.text_bytes())
    if all(set(product.axes) <= set(hypotheses.view.axes) for product in products):
        likelihood: Numbers = ONE.spread(prior.shape)
        for product in products:
            likelihood = likelihood * hypotheses.at_each(product.axes, product.numbers)
        likelihoods = write_cells(likelihood, exact)
    else:  # Averaged over the variables that were summed out, which a hypothesis with no prior does not weigh.
        has_prior = prior.signs() > 0
        averages = write_cells((joint / prior).masked(has_prior), exact)
        likelihoods = [cell if known else None for cell, known in zip(averages, has_prior.tolist(), strict=True)]
    priors, joints, posteriors = (write_cells(column, exact) for column in (prior, joint, posterior.probabilities))
    return {
        "columns": [*frame.names, "prior", "likelihood", "joint", "posterior"],
        "rows": list(zip(*frame.columns(), priors, likelihoods, joints, posteriors, strict=True)),
    }
