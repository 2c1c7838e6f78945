"""One small network written in each format, and ways to send and compare network files."""

from fractions import Fraction

from service.formats.networks import bif, net, xdsl, xmlbif
from service.probability.tables.causes import Causes

FORMATS = {"bif": bif, "xmlbif": xmlbif, "net": net, "xdsl": xdsl}

# The parents differ in size and no two rows are alike, so any mistake in the order shows.
GARDEN_ROWS = {
    "Sky": {("clear",): "0.5", ("grey",): "0.3", ("black",): "0.2"},
    "Hose": {(0,): "0.9", (1,): "0.1"},
    "Lawn": {
        (sky, hose, lawn): str(chance if lawn == "wet" else 1 - chance)
        for (sky, hose), chance in {
            ("clear", 0): Fraction("0.01"),
            ("clear", 1): Fraction("0.6"),
            ("grey", 0): Fraction("0.25"),
            ("grey", 1): Fraction("0.7"),
            ("black", 0): Fraction("0.85"),
            ("black", 1): Fraction("0.98"),
        }.items()
        for lawn in ("wet", "dry")
    },
}
GARDEN = {
    "bif": """\
network garden { property author = nobody; }
variable Sky { type discrete [ 3 ] { clear, grey, black }; property label = "The sky"; }
variable Hose { type discrete [ 2 ] { 0, 1 }; }
variable Lawn { type discrete [ 2 ] { wet, dry }; }
probability ( Sky ) { table 0.5, 0.3, 0.2; }
probability ( Hose ) { table 0.9, 0.1; }
probability ( Lawn | Sky, Hose ) {
  (clear, 0) 0.01, 0.99;
  (grey, 0) 0.25, 0.75; // Rows go by their labels.
  (black, 0) 0.85, 0.15;
  (clear, 1) 0.6, 0.4;
  (grey, 1) 0.7, 0.3;
  (black, 1) 0.98, 0.02;
}
""",
    "net": """\
net { node_size = (80 40); }
node Sky { label = "The sky"; states = ("clear" "grey" "black"); }
node Hose { states = ("0" "1"); note = "100% {sure}; really"; }
node Lawn { states = ("wet" "dry"); }
potential (Sky) { data = (0.5 0.3 0.2); }
potential (Hose |) { data = (0.9 0.1); }
potential (Lawn | Sky Hose) {
  data = (((0.01 0.99) (0.6 0.4))   % A "clear sky
          ((0.25 0.75) (0.7 0.3))
          ((0.85 0.15) (0.98 0.02)));
}
""",
    "xmlbif": """\
<?xml version="1.0"?>
<!DOCTYPE BIF [ <!ATTLIST VARIABLE TYPE (nature|decision|utility) "nature"> ]>
<BIF VERSION="0.3" xmlns="urn:example"><NETWORK><NAME>garden</NAME>
<VARIABLE><NAME>Sky</NAME><OUTCOME>clear</OUTCOME><OUTCOME>grey</OUTCOME><OUTCOME>black</OUTCOME>
  <PROPERTY>label = The sky</PROPERTY></VARIABLE>
<VARIABLE><NAME>Hose</NAME><OUTCOME>0</OUTCOME><OUTCOME>1</OUTCOME></VARIABLE>
<VARIABLE><NAME>Lawn</NAME><OUTCOME>wet</OUTCOME><OUTCOME>dry</OUTCOME></VARIABLE>
<DEFINITION><FOR>Sky</FOR><TABLE>0.5 0.3 0.2</TABLE></DEFINITION>
<DEFINITION><FOR>Hose</FOR><TABLE>0.9 0.1</TABLE></DEFINITION>
<DEFINITION><FOR>Lawn</FOR><GIVEN>Sky</GIVEN><GIVEN>Hose</GIVEN><TABLE>
  0.01 0.99 0.6 0.4 <!-- A comment
  of two lines. -->
  0.25 0.75 0.7 0.3
  0.85 0.15 0.98 0.02
</TABLE></DEFINITION>
</NETWORK></BIF>
""",
    "xdsl": """\
<?xml version="1.0" encoding="ISO-8859-1"?>
<smile version="1.0" id="garden"><nodes>
<cpt id="Sky"><state id="clear" /><state id="grey" /><state id="black" />
  <probabilities>0.5 0.3 0.2</probabilities></cpt>
<cpt id="Hose"><state id="0" /><state id="1" /><probabilities>0.9 0.1</probabilities></cpt>
<cpt id="Lawn"><state id="wet" /><state id="dry" /><parents>Sky Hose</parents>
  <probabilities>0.01 0.99 0.6 0.4
    0.25 0.75 0.7 0.3 0.85 0.15 0.98 0.02</probabilities></cpt>
</nodes><extensions><genie><submodel id="above">
<node id="Sky"><name>The sky</name></node></submodel><node id="Hose"><name>Hose</name></node>
</genie></extensions></smile>
""",
}


def with_nodes(nodes):
    """The garden in XDSL, with more nodes."""
    return GARDEN["xdsl"].replace("</nodes>", nodes + "</nodes>")


GARDEN_WITH_RULES = with_nodes("""\
<deterministic id="Shoes"><state id="boots" /><state id="sandals" /><parents>Sky Hose</parents>
  <resultingstates>sandals boots sandals sandals boots boots</resultingstates></deterministic>
<noisymax id="Mud"><state id="deep" /><state id="some" /><state id="none" /><parents>Sky Hose</parents>
  <strengths>2 0 1 1 0</strengths>
  <parameters>0.5 0.3 0.2  0.1 0.2 0.7  0 0 1  0.25 0.35 0.4  0 0 1  0.01 0.04 0.95</parameters></noisymax>
""")


def read(name, text, charset=None, normalize=False):
    return FORMATS[name].read(text.encode() if isinstance(text, str) else text, charset, normalize)


def rows_of(tables):
    """For each variable, the exact probability of each row."""
    domains = {table.variables[0]: table.domain_of(table.variables[0]) for table in tables}
    return {
        table.variables[0]: {row[:-1]: Fraction(row[-1]) for row in table.document(exact=True)["rows"]}
        for table in (each.as_table(domains) if isinstance(each, Causes) else each for each in tables)
    }


def upload(api, name, text, stored="uploaded"):
    return api.put(f"/v1/models/{stored}?format={name}", data=text)
