"""The command that repeats a run."""

import os
import shlex
import subprocess

from bagstudio.core.settings import Settings


def command_line(data: str | os.PathLike[str], settings: Settings, command: str = "train") -> str:
    """``train`` or ``evaluate`` with these settings, quoted for this system's shell."""
    words = ["bagstudio", command, os.fspath(data)]
    for name in ("scenario", "assumption", "aggregate", "method", "seed"):
        if getattr(settings, name) is not None:
            words += [f"--{name}", str(getattr(settings, name))]
    for name, value in settings.params.items():
        words += ["--set", f"{name}={'auto' if value is None else value}"]
    return quoted(words + (["-o", "model.bagmodel"] if command == "train" else []))


def quoted(words: list[str]) -> str:
    return subprocess.list2cmdline(words) if os.name == "nt" else shlex.join(words)
