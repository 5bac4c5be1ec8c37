"""Functions for the real worker processes to run."""

import os
import time

from bagstudio.core.errors import InputError
from bagstudio.core.progress import report


def echo(value):
    return os.getpid(), value


def endless(cooperative):
    report("Started", 1, 1)
    while True:
        time.sleep(0.01)
        if cooperative:
            report("Going", 0, 5)


def until_exists(path):
    report("Started", 1, 1)
    while not path.exists():
        time.sleep(0.01)
        report("Going", 0, 5)
    return "resumed"


def refuse():
    raise InputError("That file is empty.")


def fill_the_disk():
    raise OSError(28, "No space left on device")


def break_down():
    return 1 / 0
