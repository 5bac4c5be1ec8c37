"""The set kernel with instances weighted by their graph in the bag."""

from dataclasses import dataclass
from typing import ClassVar

from bagstudio.learn.info import MethodInfo
from bagstudio.learn.methods.bag.base import bag_info
from bagstudio.learn.methods.bag.set_kernel import SetKernel


@dataclass(kw_only=True, eq=False)
class MiGraph(SetKernel):
    """Zhou, Sun and Li (2009): instances that are close are linked, and each counts for one over
    its number of links, so that a clique weighs as much as a single instance."""

    info: ClassVar[MethodInfo] = bag_info(
        "mi-graph", "mi-Graph", "A set kernel in which a crowd of near-copies counts only once."
    )
    graph: ClassVar[bool] = True
