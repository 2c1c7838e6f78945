"""Rewriting the logistic and softmax functions so that 1 minus them keeps its digits in doubles."""

from service.probability.expressions.syntax import Tree, constant


def with_stable_share(tree: Tree) -> Tree:
    """An arithmetic tree, with a leading exp(x) / (exp(x) + rest) as 1 / (1 + rest / exp(x)).

    The first form is just as right. But near 1 it takes more digits, at a thousand times the cost.
    """
    part, whole, *others = tree.operands
    is_share = tree.detail[0] == "/" and part.operator == "call" and part.detail == "exp"
    if not (is_share and whole.operator == "arithmetic" and whole.detail[-1] == "+"):
        return tree
    terms = _terms(whole)
    rest = [term for term in terms if not _is_same(term, part)]
    if len(rest) != len(terms) - 1:
        return tree
    signs = ("+",) * (len(rest) - 1) + ("/", "+")
    odds_plus_one = Tree("arithmetic", (*rest, part, constant(1)), signs)
    return Tree("arithmetic", (constant(1), odds_plus_one, *others), tree.detail)


def _terms(chain: Tree) -> list[Tree]:
    """What a chain adds up. All that comes before its last run of plus signs is one term."""
    start = len(chain.detail)
    while start and chain.detail[start - 1] == "+":
        start -= 1
    first = Tree("arithmetic", chain.operands[: start + 1], chain.detail[:start]) if start else chain.operands[0]
    return [first, *chain.operands[start + 1 :]]


def _is_same(left: Tree, right: Tree) -> bool:
    if (left.operator, left.size, len(left.operands)) != (right.operator, right.size, len(right.operands)):
        return False
    return repr(left.detail) == repr(right.detail) and all(map(_is_same, left.operands, right.operands))
