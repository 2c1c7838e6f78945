"""Records a database written by this version, and what it answers: `python -m tests.released.record`.

Run it once for a release that changes the storage format. Files that it has written are never edited.
"""

import json
from fractions import Fraction
from importlib.metadata import version
from pathlib import Path

from tests.support.server import Server
from tests.support.tables import COIN, DIE, empty, noisy, steps, table, uniform

KINDS = "distributions", "conditionals", "models"
UPDATE = {"observations": [{"likelihood": "p", "times": 3000}], "bayes_table": True}
LESSON = [
    "POST",
    "/v1/models/mail/learn",
    {"cases": [{"Word": "today", "Age": 18}]},
    None,
    {"Idempotency-Key": "first"},
]
ODD_ROWS = f'[[true, 1], ["", 0], [1, {10**30}], [0.12345678901234567890123, 7]]'
ODD = f'{{"variables": ["Größe"], "normalize": true, "rows": {ODD_ROWS}}}'


def fill(server):
    """Something of each form that the codec writes."""
    server.store("coin", COIN | {"description": "Fair."})
    server.store("wet", noisy("Wet", "Coin", Fraction(1, 70_000), Fraction(1, 10**12)))
    server.store("rate", uniform("p", steps(0, 1, 0.1)))
    server.store("bell", uniform("x", [0, 1, 90]) | {"weight": "normal_pdf(x, 0, 1)", "normalize": True})
    server.store("sparse", {"variables": ["A", "B"], "values": {"A": steps(1, 300)}, "samples": [[300, "x"], [2, "y"]]})
    server.put("/v1/distributions/odd", data=ODD, headers={"Content-Type": "application/json"}).ok()
    server.store(
        "garden", {"tables": ["coin", "wet", DIE], "define": {"Six": "Die == 6"}, "labels": {"Wet": "Wet grass"}}
    )
    server.store("estate", {"tables": ["garden", {"table": "coin@1", "rename": {"Coin": "Old"}}]})
    server.store("coin", table("Coin", yes="1/300", no="299/300"))
    server.post("/v1/distributions/rate/update", UPDATE, headers={"Idempotency-Key": "first"}).ok()
    server.store("gone", COIN)
    server.delete("/v1/distributions/gone").ok()
    fill_with_counts(server)
    fill_with_causes(server)


def fill_with_counts(server):
    """A chain of additions, a whole copy in the middle of it, cuts, and counts that were expected."""
    server.store("words", empty(["Class"], "Word", Class=["ham", "spam"], Word=["today"]))
    for words, times in (
        (["cash", 10**30], 1),
        (["today"], "1/3"),
        (["cash"], 10**25),
        (["Łódź"], 0.5),
        ([10**30], -1),
    ):
        body = {"data": {"Class": "spam", "Word": words}, "times": times, "unknown": "add"}
        server.post("/v1/conditionals/words/learn?message=Marked", body).ok()
    server.store("age", {"variables": ["Age"], "values": {"Age": {"cuts": [18, 64.5]}}, "samples": [3, 30, 31, 70]})
    server.store("mail", {"tables": [empty([], "Class", Class=["ham", "spam"]), "words", "age"]})
    server.call(*LESSON).ok()


def fill_with_causes(server):
    causes = {"given": ["Coin"], "variables": ["Alert"], "values": {"Alert": ["none", "page"]}}
    server.store("alert", causes | {"causes": [["Coin", "yes", "page", "2/3"]], "leak": [["page", 0.01]]})
    utilities = ["-2 * (Act == 'yes')", {"given": ["Coin", "Act"], "rows": [["yes", "no", -900.5]]}]
    decisions = [{"variable": "Act", "values": ["yes", "no"], "knowing": ["Alert"]}]
    server.store("response", {"tables": ["coin@1", "alert"], "decisions": decisions, "utilities": utilities})


def calls(server):
    """Each as the arguments of `Client.call`."""
    for kind in KINDS:
        yield ["GET", f"/v1/{kind}"]
        for item in server.get(f"/v1/{kind}")["items"]:
            path = f"/v1/{kind}/{item['name']}"
            yield ["GET", f"{path}/revisions"]
            for number in range(1, item["revision"] + 1):
                yield ["GET", f"{path}@{number}?exact=true"]
                if kind == "models":
                    question = "decide" if item["name"] == "response" else "marginals"
                    yield ["POST", f"/v1/{question}", {"source": f"{item['name']}@{number}", "exact": True}]
    yield LESSON
    yield ["POST", "/v1/distributions/rate/update", UPDATE, None, {"Idempotency-Key": "first"}]


if __name__ == "__main__":
    database = Path(__file__).with_name(f"{version('bayesd')}.sqlite")
    database.touch(exist_ok=False)
    with Server(f"sqlite:///{database}") as running:
        fill(running)
        lines = [json.dumps([call, running.call(*call).ok().text]) for call in calls(running)]
    database.with_suffix(".jsonl").write_text("\n".join(lines) + "\n")
    database.with_suffix(".sqlite-journal").unlink(missing_ok=True)
