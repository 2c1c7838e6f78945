"""The axes on which to find the joint outcomes of some variables."""

from collections.abc import Iterable, Sequence

import numpy as np

from service.base.limits import budget
from service.probability.engine.factors import Axis, Node, Scope, function, scope_of, shape_of, size_of
from service.probability.engine.outcomes import FEWER
from service.probability.engine.traceback import Codes
from service.probability.expressions.variables import Origins, ResultAxis, Variable
from service.probability.networks.network import Network
from service.probability.values.arrays import Array, ranked, row_keys


class OutcomeAxes:
    """Axes whose combinations are the outcomes of some variables: variables that share an axis still do."""

    def __init__(self, network: Network, variables: Sequence[Variable]) -> None:
        self.variables = variables
        self.homes: dict[str, tuple[Axis, Array | None]] = {}
        self.nodes: list[Node] = []
        self._merge_results()
        sharing: dict[Axis, list[Variable]] = {}
        for variable in variables:
            if variable.name not in self.homes:
                sharing.setdefault(variable.axis, []).append(variable)
        names = {variable.name for variable in variables}
        for axis, group in sharing.items():
            node, holders = Node((), [variable.node for variable in group]), None
            if all(variable.codes is not None for variable in group):
                holders, codes = _distinct(network, group, names)
                if len(holders) == axis.size:
                    holders = None
                else:
                    merged = Axis(len(holders))
                    axis, node = merged, Node([function([axis], merged, codes)], [node])
            self.nodes.append(node)
            for variable in group:
                self.homes[variable.name] = (axis, variable.codes if holders is None else variable.positions()[holders])
        self.axes: Scope = scope_of(axis for axis, _ in self.homes.values())

    def _merge_results(self) -> None:
        """Results of the same few variables can have far more combinations than those variables have outcomes.
        They then share one axis, over the combinations that occur."""
        results = {variable.axis for variable in self.variables if isinstance(variable.axis, ResultAxis)}
        origins = Origins.joined([each.origins for each in self.variables if each.axis in results])
        if origins is None or not origins.axes:
            return
        group = [each for each in self.variables if each.axis in results or each.axis in origins.axes]
        outcomes = size_of(origins.axes)
        arguments = [argument for result in results for argument in result.arguments]
        share_arguments = len(set(arguments)) < len(arguments)
        if not share_arguments and size_of({variable.axis for variable in group}) <= outcomes:
            return
        budget().spend(outcomes * (150 + 20 * len(group)), outcomes * (40 + 8 * len(group)), "The question", FEWER)
        positions = origins.positions_on(tuple(variable.axis for variable in group))
        columns = [
            np.broadcast_to(variable.positions()[on_axis], shape_of(origins.axes)).ravel()
            for variable, on_axis in zip(group, positions, strict=True)
        ]
        holders, codes = ranked(row_keys(columns, [len(variable.domain) for variable in group], outcomes))
        merged = Axis(len(holders))
        self.nodes.append(Node([function(origins.axes, merged, codes)], origins.nodes))
        for variable, column in zip(group, columns, strict=True):
            self.homes[variable.name] = merged, column[holders]

    def decode(self, codes: Codes, count: int) -> list[Array]:
        """A column of codes for each variable."""
        columns = []
        for variable in self.variables:
            axis, values = self.homes[variable.name]
            positions = codes[axis] if axis.size > 1 else np.zeros(count, np.intp)
            columns.append(positions if values is None else values[positions])
        return columns


def _distinct(network: Network, group: Sequence[Variable], wanted: Iterable[str]) -> tuple[Array, Array]:
    """The distinct rows of variables on one axis. Rows for different values of a wanted parent stay apart."""
    columns = [(variable.positions(), len(variable.domain)) for variable in group]
    for compiled in dict.fromkeys(network.tables[v.name] for v in group if v.name in network.tables):
        frame = compiled.table.frame
        columns += [(frame.codes()[n], frame.sizes[n]) for n, name in enumerate(frame.given) if name in wanted]
    codes, sizes = zip(*columns, strict=True)
    return ranked(row_keys(codes, sizes, group[0].axis.size))
