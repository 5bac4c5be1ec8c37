"""The medium of feature tables, in which each row is an instance."""

from bagstudio.media.base import Medium


class Tables(Medium):
    reader = "bagstudio.formats.reading:read_features"
