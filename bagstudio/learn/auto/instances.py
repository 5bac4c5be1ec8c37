"""The default for finding instances from the labels of bags."""

from dataclasses import dataclass, replace
from typing import ClassVar

from bagstudio.learn.info import MethodInfo
from bagstudio.learn.methods.joint import Joint


@dataclass(kw_only=True, eq=False)
class AutoInstances(Joint):
    """The joint scorer."""

    info: ClassVar[MethodInfo] = replace(Joint.info, id="auto-instances")
