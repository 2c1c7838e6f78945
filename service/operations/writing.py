"""What all writes share: their conditions, their drafts, and new revisions for the models that follow them."""

from collections.abc import Sequence
from dataclasses import dataclass
from typing import NamedTuple, TypedDict

from service.base.limits import budget
from service.base.problems import Problem, listed, quoted, shortened, within
from service.operations.resolving import parts_of
from service.probability.networks.definitions import definitions
from service.probability.networks.network import Network
from service.probability.networks.sources import Model
from service.probability.tables.table import Table
from service.store import codec
from service.store.revisions import CONDITIONAL, DISTRIBUTION, MODEL, Draft, Outline, Revision
from service.store.snapshot import Snapshot
from service.store.transaction import Transaction

ANY_TAG = "*"
OUTLINED_VARIABLES = 20
OUTLINED_CHARACTERS = 200


@dataclass(frozen=True)
class WriteRequest:
    """What a request says of its write, apart from the content."""

    if_match: frozenset[str] | None = None  # The current revision must have one of these tags.
    if_none_match: frozenset[str] = frozenset()
    key: str | None = None  # The idempotency key.
    fingerprint: str = ""  # A digest of the request, which a repeat of the key must share.
    origin: str = ""  # The question that a saved answer came from.

    def check(self, current: Revision | None) -> None:
        """Refuses to write over a revision that the request does not expect."""
        if current is None:
            if self.if_match is not None:
                raise Problem("stale-revision", "If-Match expects a revision, and nothing has this name.")
            return
        tags = {ANY_TAG, current.tag}
        is_expected = self.if_match is None or tags & self.if_match
        if not is_expected or tags & self.if_none_match:
            detail = f"{quoted(current.name)} is at revision {current.number}, which is not what was expected."
            raise Problem("stale-revision", detail)


class Identity(TypedDict):
    name: str
    kind: str
    revision: int


def identity(revision: Revision) -> Identity:
    return {"name": revision.name, "kind": revision.kind, "revision": revision.number}


class Commit(NamedTuple):
    revision: Revision
    is_new_name: bool
    outline: Outline


def draft_of_table(table: Table, known_scaffold: str | None = None) -> Draft:
    outline = _outline(table.variables, table.description)
    outline["row_count"] = len(table.frame)
    if table.given:
        outline = {"given": table.given[:OUTLINED_VARIABLES], **outline}
    kind = CONDITIONAL if table.given else DISTRIBUTION
    scaffold = known_scaffold or codec.table_scaffold(table)
    return Draft(kind, scaffold, codec.Blob.of(codec.table_state(table)), outline, held={})


def draft_of_model(model: Model, snapshot: Snapshot, known_scaffold: str | None = None) -> Draft:
    """It compiles the model, so that one which no question could use is never stored."""
    with within("tables"):
        parts = parts_of(snapshot, model.tables)
    _refuse_unexpected(model, snapshot.sources())
    network = Network([*parts, *definitions(model.define)])
    network.engine.check(hazard for variable in network.variables.values() for hazard in variable.hazards)
    for name in model.labels:
        network.variable(name, "labels", name)
    outline = _outline(list(network.variables), model.description)
    outline["table_count"] = sum(not part.is_definition for part in parts)
    held = snapshot.named()
    return Draft(MODEL, known_scaffold or codec.model_scaffold(model), codec.model_state(held), outline, held)


def _outline(variables: Sequence[str], description: str) -> Outline:
    outline: Outline = {"variables": variables[:OUTLINED_VARIABLES], "variable_count": len(variables)}
    if description:
        outline["description"] = shortened(description, OUTLINED_CHARACTERS)
    return outline


def _refuse_unexpected(model: Model, sources: dict[str, int]) -> None:
    """An old revision that is put back would follow today's tables, and so not be what it was."""
    if model.expected is None or model.expected == sources:
        return
    name = next(name for name in (*sources, *model.expected) if sources.get(name) != model.expected.get(name, 0))
    would_hold = f"revision {sources[name]}" if name in sources else "no revision"
    detail = (
        f"The model would hold {would_hold} of {quoted(name)}, which is not what its sources say. Leave out sources "
        'to follow the current tables, or put {"from": "name@revision"} to go back to a revision of the model.'
    )
    raise Problem("stale-revision", detail, "sources")


def commit(
    changes: Transaction, name: str, current: Revision | None, draft: Draft, cause: str, always: bool = False
) -> Commit:
    """A new revision, unless the content is the same and not `always`, and one for each model that follows it."""
    if current and current.kind != draft.kind:
        raise Problem("conflict", f"{quoted(name)} is a {current.kind}, so it cannot also be a {draft.kind}.")
    if current and current.content == draft.content and not always:
        return Commit(current, False, draft.outline)
    followers = changes.followers(current) if current else []
    if looping := [key for key in draft.held if key == name or key in followers]:
        raise Problem("incompatible-tables", f"The models form a cycle, through {listed(looping)}.", "tables")
    revision = changes.append(name, current, draft, cause)
    for follower in followers:
        _follow(changes, follower, revision)
    return Commit(revision, current is None, draft.outline)


def _follow(changes: Transaction, name: str, changed: Revision) -> None:
    snapshot = changes.snapshot_of(name)
    current = snapshot.revisions[name]
    try:
        with budget().separately():
            model = snapshot.model(current)
            draft = draft_of_model(model, changes.snapshot(model.tables), current.scaffold)
    except Problem as problem:
        if problem.code in ("busy", "unavailable"):
            raise
        detail = f"This change to {quoted(changed.name)} would break the model {quoted(name)}. {problem.detail}"
        raise Problem("in-use", detail) from None
    changes.append(name, current, draft, f"followed {changed}")
