"""The set kernel with instances weighted by their graph in the bag."""

from bagstudio.learn.methods.bag.base import bag_info
from bagstudio.learn.methods.bag.set_kernel import SetKernel


class MiGraph(SetKernel):
    """Zhou, Sun and Li (2009): instances that are close are linked, and each counts for one over
    its number of links, so that a clique weighs as much as a single instance. Their kernel is
    that of ``normalise="size"``."""

    info = bag_info(
        "mi-graph",
        "mi-Graph",
        "A set kernel in which a crowd of near-copies counts only once.",
        numbers=True,
    )
    graph = True
