"""The commands, and how their errors end the program."""

import sys
from typing import Annotated

import typer

from bagstudio.cli import describing, evaluating, explaining, training, watching
from bagstudio.cli.output import ProgressLine, tell
from bagstudio.core.errors import BagstudioError
from bagstudio.core.messages import Message
from bagstudio.core.progress import watch

app = typer.Typer(
    add_completion=False,
    rich_markup_mode=None,
    pretty_exceptions_enable=False,
    context_settings={"help_option_names": ["-h", "--help"], "max_content_width": 100},
)
for _command in (
    describing.samples,
    describing.methods,
    describing.info,
    training.train,
    training.predict,
    watching.watch,
    evaluating.evaluate,
    evaluating.compare,
    explaining.explain,
    describing.convert,
):
    app.command()(_command)


@app.callback(invoke_without_command=True)
def _program(
    version: Annotated[bool, typer.Option("--version", help="Show the version.")] = False,
) -> None:
    """Label the bag, see the instances.

    \b
    bagstudio [PATH] [--sample NAME]   opens the window, on a project, a data file or a folder.
    The commands below do the same work without a display.
    """
    if version:
        from importlib.metadata import version as installed

        print(f"bagstudio {installed('bagstudio')}")


def main(arguments: list[str]) -> int:
    """Run a command, and give its exit code: 2 for input that cannot be used."""
    for stream in (sys.stdout, sys.stderr):
        if hasattr(stream, "reconfigure"):
            stream.reconfigure(errors="replace")
    try:
        with watch(ProgressLine()):
            app(arguments, prog_name="bagstudio")
    except SystemExit as stop:
        return int(stop.code or 0)
    except (BagstudioError, OSError) as error:
        tell([Message("Error:", "{}", getattr(error, "message", error))])
        return 2
    except MemoryError:
        tell(["Error: There is not enough memory. Use fewer bags or features, or --method joint."])
        return 2
    return 0
