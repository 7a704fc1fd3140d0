import numpy
from numpy.testing import assert_array_equal

import stigmo


def test_distances_go_to_every_vector_in_order(registry):
    vectors = stigmo.VectorSet(registry, 2)
    assert (vectors.add([[3, 4], [0, 1]]), vectors.add([-6, 8]), len(vectors)) == (0, 2, 3)
    assert_array_equal(vectors.distances([0, 0]), [5, 1, 10])
    assert_array_equal(vectors.nearest([0, 0], 2, "manhattan"), [[1, 0], [1, 7]])
    vectors.clear()
    assert vectors.distances([0, 0]).shape == (0,)


def test_a_heat_map_counts_the_samples_of_each_match(registry):
    counts = stigmo.heat_map(registry, [1, 9, 2, 1, 9, 2], [([2], [[1, 2]]), ([], [[9]])], error=0.1)
    assert_array_equal(counts, numpy.uint32([1, 1, 1, 1, 1, 1]), strict=True)
    assert_array_equal(stigmo.heat_map(registry, [1, 9, 2, 5], [([2], [1, 2])], 0), [1, 0, 1, 0])
