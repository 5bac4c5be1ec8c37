"""The ``bagstudio`` program: a command, or else the window."""

import gc
import sys

COMMANDS = (
    "compare",
    "convert",
    "evaluate",
    "explain",
    "info",
    "methods",
    "predict",
    "samples",
    "train",
    "watch",
)


def main() -> None:
    arguments = sys.argv[1:]
    if arguments and arguments[0] in (*COMMANDS, "--help", "-h", "--version"):
        from bagstudio.cli.app import main as run_command

        code = run_command(arguments)
        # On its way out, Python would search every imported module for garbage, several times.
        gc.freeze()
        sys.exit(code)
    from bagstudio.gui.app import main as run_window

    sys.exit(run_window(arguments))


if __name__ == "__main__":
    main()
