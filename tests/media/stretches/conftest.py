import re

import pytest

from bagstudio.core.media import MEDIA
from bagstudio.formats.labels import matching
from tests.made import write_rows
from tests.media.stretches import toy


@pytest.fixture(autouse=True)
def _registered(monkeypatch):
    monkeypatch.setitem(MEDIA, "takes", toy.ENTRY)
    monkeypatch.setattr(matching, "_suffix", lambda: re.compile(r"\.take$"))


@pytest.fixture
def takes(tmp_path):
    """A folder of takes. Their events are in truth.csv beside it."""
    events = toy.write_takes(tmp_path / "takes")
    write_rows(tmp_path / "truth.csv", [("bag", "start", "end", "class"), *events])
    return tmp_path / "takes"
