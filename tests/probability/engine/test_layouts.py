from service.probability.engine.factors import Axis
from service.probability.engine.steps import step


def test_a_tiny_operand_leaves_the_axes_of_a_large_one_last_in_memory():
    large, new = tuple(Axis(2) for _ in range(12)), Axis(2)
    tiny = large[0], new
    assert step(large, tiny, large[:1]).scope == step(tiny, large, large[:1]).scope == (new, *large[1:])
