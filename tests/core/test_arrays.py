import numpy as np
from hypothesis import given
from hypothesis import strategies as st
from scipy.sparse import coo_array
from scipy.sparse.csgraph import connected_components

from bagstudio.core.arrays import components


@given(st.lists(st.tuples(st.integers(0, 19), st.integers(0, 19)), max_size=25))
def test_each_item_gets_the_lowest_item_of_its_component(pairs):
    pairs = np.array(pairs, int).reshape(-1, 2)
    graph = coo_array((np.ones(len(pairs)), tuple(pairs.T)), shape=(20, 20))
    labels = connected_components(graph, directed=False)[1]
    assert components(pairs, 20).tolist() == [labels.tolist().index(label) for label in labels]
