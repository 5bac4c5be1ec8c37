"""Files and folders as a ``Dataset``.

A format's module gives a ``Table``; ``build`` gives its columns their roles.
"""

from bagstudio.formats.reading import read

__all__ = ["read"]
