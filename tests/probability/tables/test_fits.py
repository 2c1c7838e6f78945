"""Samples fitted to a grid by `kde` and `mixture`."""

import numpy as np
import pytest
from scipy import stats

from service.base.problems import Problem
from service.probability.tables.mixture import mixture

FITS = {"mixture": {"fit": "mixture", "components": 2}, "kde": {"fit": "kde", "bandwidth": 0.01}}
each_fit = pytest.mark.parametrize("fit", FITS.values(), ids=FITS)


def clusters(*shapes, seed=0):
    """Each shape is a mean, a standard deviation and a number of samples."""
    generator = np.random.default_rng(seed)
    return [generator.normal(*shape) for shape in shapes]


def source(samples, values, **fit):
    return {"variables": ["x"], "values": {"x": values}, "samples": np.concatenate(samples).tolist(), **fit}


def steps(start, stop, step):
    return {"start": start, "stop": stop, "step": step}


def chance(api, table, event):
    return api.answer("probability", source=table, event=event)["probability"]


def in_order(curves):
    return curves.only(np.argsort(curves.centres))


@each_fit
def test_narrow_clusters_far_apart_keep_their_widths(shared_api, fit):
    samples = clusters((0, 0.1, 300), (1000, 2, 300))
    table = source(samples, steps(-1, 1010, 0.02), **fit)
    for given, cluster in zip(["x < 500", "x > 500"], samples, strict=True):
        summary = shared_api.answer("summary", source=table, variable="x", given=given)
        assert summary["std"] == pytest.approx(cluster.std(), rel=0.06)


@each_fit
@pytest.mark.parametrize("width", [1e-6, 0.01, 0.2, 0.55, 3])
@pytest.mark.parametrize("centre", [10, 10.3, 10.5])
def test_a_cluster_keeps_its_share_wherever_it_falls_between_points(shared_api, fit, width, centre):
    table = source(clusters((centre, width, 300), (200, 4, 700)), steps(-20, 250, 1), **fit)
    assert chance(shared_api, table, "x < 100") == pytest.approx(0.3, abs=1e-4)


@each_fit
def test_uneven_values_in_any_order_get_the_mass_nearest_to_them(shared_api, fit):
    values = [*range(130, 70, -5), *(np.arange(-50, 50) / 10).tolist()]
    table = source(clusters((0, 1, 400), (100, 5, 600)), values, **fit)
    assert chance(shared_api, table, "x < 50") == pytest.approx(0.4, abs=1e-4)


@each_fit
def test_a_grid_that_misses_a_cluster_says_so(shared_api, fit):
    table = source(clusters((0, 1, 100), (100, 1, 100)), steps(-5, 5, 0.1), **fit)
    assert "100 of 200" in shared_api.answer("joint", source=table)["notes"][0]


def test_a_grid_that_cuts_off_a_tail_gets_a_note(shared_api):
    table = source([np.linspace(0, 1, 99), [1.2]], steps(0, 1, 0.1), fit="kde")
    (note,) = shared_api.answer("joint", source=table)["notes"]
    assert "1 of 100" in note


@pytest.mark.parametrize("seed", range(20))
def test_a_mixture_finds_separate_clusters_of_any_widths_and_sizes(seed):
    generator = np.random.default_rng(seed)
    count = generator.integers(2, 9)
    widths = 10 ** generator.uniform(-4, 2, count)
    distances = (widths[1:] + widths[:-1]) * 10 ** generator.uniform(1, 4, count - 1)
    sizes = generator.integers(20, 2000, count)
    samples = clusters(*zip(np.cumsum([0, *distances]), widths, sizes, strict=True), seed=seed)
    curves = in_order(mixture(np.concatenate(samples), count))
    assert curves.widths == pytest.approx([cluster.std() for cluster in samples], rel=1e-3)
    assert curves.shares == pytest.approx(sizes / sizes.sum())


@pytest.mark.parametrize("seed", range(5))
def test_small_clusters_are_not_merged_to_split_a_large_one(seed):
    sizes = [50, 30, 400, 150, 2000, 1000, 1000]
    samples = clusters(*[(7 * place, 1, size) for place, size in enumerate(sizes)], seed=seed)
    curves = in_order(mixture(np.concatenate(samples), len(sizes)))
    assert curves.centres == pytest.approx([cluster.mean() for cluster in samples], abs=0.5)


@pytest.mark.parametrize("seed", range(5))
def test_a_mixture_finds_a_narrow_component_inside_a_wide_one(seed):
    curves = in_order(mixture(np.concatenate(clusters((0, 10, 1000), (4, 0.02, 100), seed=seed)), 2))
    assert curves.widths == pytest.approx([10, 0.02], rel=0.3)


def test_overlapping_components_are_followed_to_their_optimum():
    quantiles = (np.arange(2000) + 0.5) / 2000
    samples = np.concatenate([stats.norm(0, 1).ppf(quantiles), stats.norm(2.5, 1.5).ppf(quantiles)])
    curves = in_order(mixture(samples, 2))
    assert [*curves.centres, *curves.widths] == pytest.approx([0, 2.5, 1, 1.5], abs=0.05)


def test_a_repeated_sample_keeps_its_share_at_its_value(shared_api):
    table = source([np.zeros(300), *clusters((5, 1, 700))], steps(-1, 10, 0.01), fit="mixture", components=2)
    assert chance(shared_api, table, "x == 0") == pytest.approx(0.3)


def test_rounded_samples_do_not_collapse_a_component():
    samples = np.concatenate(clusters((10, 1, 900), (17, 3, 300))).round()
    assert in_order(mixture(samples, 2)).widths == pytest.approx([1, 3], rel=0.15)


def test_a_mixture_that_has_not_converged_is_refused():
    samples = np.concatenate(clusters((0, 1, 500), (1.5, 1, 500), (3, 1, 500)))
    with pytest.raises(Problem, match="not converged"):
        mixture(samples, 3, most_rounds=1)
