"""Files and folders as a ``Dataset``.

``reading`` leads through the steps: a module in ``readers`` gives a ``Table``, ``roles`` says what
its columns are, ``table_dataset`` makes the dataset, ``side_files`` adds labels and links, and
``settle`` decides the features and groups that depend on them.
"""

from bagstudio.formats.reading import read

__all__ = ["read"]
