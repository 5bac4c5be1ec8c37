from dataclasses import replace

import numpy as np

from bagstudio.core.bags import Bags
from bagstudio.gui.workers.wire import pack, unpack


def test_bags_travel_even_if_they_cache_something_on_the_way():
    class Meddler:
        """Stands for the window's thread, which goes on using the bags."""

        def __reduce__(self):
            return int, (len(bags.bag_of),)

    bags = replace(Bags.of([np.ones((2, 3)), np.ones((1, 3))]), groups=Meddler())
    (back,) = unpack(pack(bags))
    assert back.groups == 3 and back.sizes.tolist() == [2, 1]
