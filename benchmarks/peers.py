"""What a user could build instead: a library behind bare Flask, under the same gunicorn."""

import contextlib
import http.client
import math
import os
import resource
import signal
import socket
import subprocess
import sys

import orjson
from flask import Flask, Response, request

MEMORY_CAP = 6 * 2**30


class Agrum:
    def __init__(self, file):
        import pyagrum

        pyagrum.setNumberOfThreads(1)
        self.network = pyagrum.loadBN(file)
        self.labels = {name: self.network.variable(name).labels() for name in self.network.names()}
        self.engine = pyagrum.LazyPropagation(self.network)
        self.engine.setNumberOfThreads(1)
        self.targets = self.observed = None

    def answer(self, given, variables):
        variables = variables or list(self.labels)
        if variables != self.targets:
            self.engine.setTargets(set(variables))
        # Changing only the values keeps its junction tree, which is its quickest way through a batch.
        observe = self.engine.updateEvidence if given.keys() == self.observed else self.engine.setEvidence
        observe({name: str(value) for name, value in given.items()})
        self.targets, self.observed = variables, given.keys()
        self.engine.makeInference()
        marginals = {
            name: dict(zip(self.labels[name], self.engine.posterior(name).tolist(), strict=True)) for name in variables
        }
        return {"marginals": marginals, "log_evidence": math.log(self.engine.evidenceProbability())}


class AgrumDiagram:
    """It solves a diagram that is already loaded, and gives the expected utility and each decision's policy."""

    def __init__(self, file):
        import pyagrum.influence_diagram

        pyagrum.setNumberOfThreads(1)
        self.library = pyagrum.influence_diagram
        self.diagram = self.library.loadID(file)
        names = [self.diagram.variable(node).name() for node in self.diagram.topologicalOrder()]
        self.decisions = [name for name in names if self.diagram.isDecisionNode(name)]
        self.engine = self.library.ShaferShenoyLIMIDInference(self.diagram)

    def decide(self, given):
        self.engine.setEvidence(given)
        self.engine.makeInference()
        policies = {name: self.engine.optimalDecision(name).tolist() for name in self.decisions}
        return {"expected_utility": self.engine.MEU()["mean"], "policies": policies}


class Pgmpy:
    """It is not asked for `log_evidence`, which would slow it further."""

    def __init__(self, file):
        from pgmpy.inference import VariableElimination
        from pgmpy.readwrite import BIFReader

        self.network = BIFReader(file).get_model()
        self.engine = VariableElimination(self.network)

    def answer(self, given, variables):
        evidence = {name: str(value) for name, value in given.items()}
        wanted = [name for name in variables or self.network.nodes() if name not in given]
        factors = {name: self.engine.query([name], evidence, show_progress=False) for name in wanted}
        return {
            "marginals": {n: dict(zip(f.state_names[n], f.values.tolist(), strict=True)) for n, f in factors.items()}
        }


def create_app(library=""):
    resource.setrlimit(resource.RLIMIT_AS, (MEMORY_CAP, MEMORY_CAP))
    app, loaded = Flask("peer"), {}
    if library.startswith("Agrum"):
        import pyagrum  # noqa: F401  (so that importing it is not timed as loading)

    def reply(document):
        return Response(orjson.dumps(document), content_type="application/json")

    @app.post("/empty")
    def empty():
        return {}

    @app.post("/load")
    def load():
        loaded["peer"] = globals()[library](request.json["file"])
        return {}

    @app.post("/v1/marginals")
    def marginals():
        return reply(loaded["peer"].answer(request.json["given"], request.json.get("variables")))

    @app.post("/v1/decide")
    def decide():
        return reply(loaded["peer"].decide(request.json["given"]))

    @app.post("/v1/batch")
    def batch():
        return reply(
            {"results": [loaded["peer"].answer(case, request.json["variables"]) for case in request.json["cases"]]}
        )

    return app


@contextlib.contextmanager
def serving(library="", app=None, workers=1):
    """Gives its port once it answers. `app` names another application that has the empty route."""
    app = app or f"benchmarks.peers:create_app({library!r})"
    with socket.create_server(("127.0.0.1", 0)) as listener:
        options = f"-b fd://{listener.fileno()} -k gthread --threads 8 --keep-alive 600 --timeout 0 --no-control-socket"
        command = [sys.executable, "-m", "gunicorn", *options.split(), f"--workers={workers}", app]
        process = subprocess.Popen(
            command, pass_fds=[listener.fileno()], stderr=subprocess.DEVNULL, start_new_session=True
        )
        try:
            port = listener.getsockname()[1]
            with contextlib.closing(http.client.HTTPConnection("127.0.0.1", port, timeout=60)) as connection:
                connection.request("POST", "/empty")
                connection.getresponse()
            yield port
        finally:
            os.killpg(process.pid, signal.SIGKILL)
            process.wait()
