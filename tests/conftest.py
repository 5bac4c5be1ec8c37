import os
import warnings
from pathlib import Path

import pytest
from hypothesis import settings

os.environ.setdefault("QT_QPA_PLATFORM", "offscreen")
settings.register_profile("quick", derandomize=True, max_examples=30, deadline=None, database=None)
settings.load_profile("quick")

# pytest-qt stops the whole run where Linux lacks Qt's system libraries, so it is loaded from here.
try:
    import PySide6.QtWidgets  # noqa: F401
except ImportError as error:
    if os.environ.get("CI"):
        raise
    warnings.warn(f"The window's tests are left out, as Qt cannot start: {error}", stacklevel=1)
    collect_ignore = ["gui"]
else:
    os.environ["PYTEST_QT_API"] = "pyside6"
    pytest_plugins = ["pytestqt.plugin"]


@pytest.fixture(scope="session", autouse=True)
def _private_folders(tmp_path_factory):
    """Keep tests, and the processes that they start, out of the user's own folders."""
    home = tmp_path_factory.mktemp("user")
    with pytest.MonkeyPatch.context() as patch:
        patch.setenv("BAGSTUDIO_CACHE", str(home / "cache"))
        patch.setenv("BAGSTUDIO_HOME", str(home / "home"))
        yield


@pytest.fixture(scope="session")
def real_data():
    """The folder of public data sets, which the repository does not hold."""
    folder = os.environ.get("BAGSTUDIO_TEST_DATA")
    if not folder:
        pytest.skip("BAGSTUDIO_TEST_DATA is not set")
    return Path(folder)
