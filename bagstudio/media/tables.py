"""The medium of feature tables, in which each row is an instance."""

from bagstudio.core.data_options import DataOptions
from bagstudio.media.base import Medium


class Tables(Medium):
    reader = "bagstudio.formats.reading:read_features"

    @classmethod
    def holds_bags(cls, recipe: DataOptions) -> bool:
        return recipe.bag != ("file",)
