"""What a method declares about itself."""

from collections.abc import Mapping
from dataclasses import dataclass, replace
from typing import Literal

from bagstudio.core.prediction import InstanceOutput
from bagstudio.core.targets.base import Loss


@dataclass(frozen=True, kw_only=True)
class MethodInfo:
    """The window's form, ``bagstudio methods`` and the docs' table derive from this.

    Parameters
    ----------
    serves : scenario to the assumptions that the method suits in it, the most typical first.
    labels : what it learns from, as the targets' losses or instance labels; it needs one of them.
    instances : what it says about instances.
    stores_instances : whether a fitted model holds training instances.
    uses_neighbours : whether an instance's prediction depends on those linked to it.
    updates_in_part : whether an update may read only a few bags, so that none need be loaded.
    """

    id: str
    name: str
    summary: str
    serves: Mapping[str, tuple[str, ...]]
    labels: tuple[Loss | Literal["instance"], ...]
    instances: InstanceOutput = "probability"
    needs_background: bool = False
    stores_instances: bool = False
    uses_neighbours: bool = False
    updates_in_part: bool = False

    @property
    def scenarios(self) -> tuple[str, ...]:
        return tuple(self.serves)

    @property
    def assumptions(self) -> tuple[str, ...]:
        return tuple(dict.fromkeys(name for names in self.serves.values() for name in names))

    def storing(self, instances: bool) -> "MethodInfo":
        """The same, for a fit that does or does not hold training instances."""
        return replace(self, stores_instances=instances)
