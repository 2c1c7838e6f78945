"""Reading the files that pyAgrum writes."""

import itertools
import re

import pyagrum
import pytest

from service.base.problems import Problem
from tests.support.network_files import read

SUFFIXES = {"bif": "bif", "xmlbif": "bifxml", "net": "net", "xdsl": "xdsl"}
# Parents of different sizes show a wrong stride, and parents of one size show a swap.
SEVERAL_PARENTS = "C[4]->D[3]<-A[2];B[3]->D;D->E[2]<-B"


def saved(folder, name, structure):
    pyagrum.initRandom(1)
    network = pyagrum.fastBN(structure)
    path = folder / f"network.{SUFFIXES[name]}"
    pyagrum.saveBN(network, str(path))
    return network, path.read_text()


def assert_same_tables(model, network):
    assert {table.variables[0] for table in model.tables} == network.names()
    for table in model.tables:
        names = table.frame.names
        theirs = network.cpt(table.variables[0])
        combinations = itertools.product(*map(range, table.frame.sizes))
        expected = [theirs[dict(zip(names, codes, strict=True))] for codes in combinations]
        assert table.probabilities.floats().tolist() == pytest.approx(expected, abs=1e-5)


@pytest.mark.parametrize("name", SUFFIXES)
def test_each_format_gives_the_tables_that_pyagrum_holds(tmp_path, name):
    network, text = saved(tmp_path, name, SEVERAL_PARENTS)
    assert_same_tables(read(name, text), network)


@pytest.mark.parametrize("name", ["xmlbif", "net", "xdsl"])
def test_a_discretized_variable_keeps_its_intervals(tmp_path, name):
    _, text = saved(tmp_path, name, "Depth[-2,0,1.5,10]")
    (table,) = read(name, text).tables
    assert table.frame.domains[0].values == ["[-2;0[", "[0;1.5[", "[1.5;10]"]


@pytest.mark.parametrize("removed", ["<!--.*?-->", "<extensions>.*</extensions>"])
def test_either_mention_of_pyagrum_gives_its_order_of_rows(tmp_path, removed):
    network, text = saved(tmp_path, "xdsl", SEVERAL_PARENTS)
    assert_same_tables(read("xdsl", re.sub(removed, "", text, flags=re.DOTALL)), network)


@pytest.mark.parametrize("version", ["3.10.0", "4.0.0", ""])
def test_xdsl_from_an_unknown_version_is_refused_where_the_order_matters(tmp_path, version):
    _, text = saved(tmp_path, "xdsl", SEVERAL_PARENTS)
    with pytest.raises(Problem, match=r"several parents.*XMLBIF"):
        read("xdsl", text.replace(pyagrum.__version__, version))
    network, text = saved(tmp_path, "xdsl", "A[2]->B[3]->C[4]")
    assert_same_tables(read("xdsl", text.replace(pyagrum.__version__, version)), network)
