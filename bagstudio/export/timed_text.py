"""The findings in recordings as text files for other programs: Audacity's labels, and subtitles."""

import re
from collections import defaultdict
from collections.abc import Iterator
from typing import NamedTuple

import numpy as np

from bagstudio.core.progress import report
from bagstudio.core.words import likely
from bagstudio.export.destination import Destination
from bagstudio.export.results import Results
from bagstudio.media.lookup import medium_of

# SubRip has no escapes. Players read <b>, {\b1}, \N and &amp; as markup and --> as the start of a
# cue, but none of them with a word joiner, which is invisible, after the first character.
_MARKUP = re.compile(r"<|\{|\\|&(?=#?\w+;)|-(?=->)")
_WORD_JOINER = "\u2060"


class Cue(NamedTuple):
    """A finding's start and end in seconds, its class on one line, and how sure it is."""

    start: float
    end: float
    name: str
    sureness: str


def write_audacity(results: Results, destination: Destination) -> None:
    """Write a label track for each recording, for File > Import > Labels."""
    for name, cues in _recordings(results, "Writing labels"):
        lines = (f"{cue.start:.6f}\t{cue.end:.6f}\t{cue.name}\n" for cue in cues)
        with destination.file(destination.name_for("audacity", name, ".txt")) as path:
            path.write_text("".join(lines), encoding="utf-8")


def write_subtitles(results: Results, destination: Destination) -> None:
    """Write a SubRip file for each recording, which players load if it lies beside it."""
    for name, cues in _recordings(results, "Writing subtitles"):
        blocks = []
        for number, cue in enumerate(cues, 1):
            start = round(1000 * cue.start)
            times = f"{_stamp(start)} --> {_stamp(max(round(1000 * cue.end), start + 1))}"
            text = _MARKUP.sub(rf"\g<0>{_WORD_JOINER}", cue.name)
            blocks.append(f"{number}\n{times}\n{text}, {cue.sureness}\n\n")
        with destination.file(destination.name_for("subtitles", name, ".srt")) as path:
            path.write_text("".join(blocks), encoding="utf-8")


def _recordings(results: Results, task: str) -> Iterator[tuple[str, list[Cue]]]:
    """Each bag's name and cues, the earliest first; for a bag of several files, those of each."""
    dataset, prediction = results.dataset, results.prediction
    findings = prediction.findings
    assert findings is not None
    places = medium_of(dataset).finding_places(findings)
    starts, ends = (np.asarray(places[name], float).clip(0) for name in ("start", "end"))
    names = [" ".join(name.split()) for name in prediction.classes]
    # The marks of a count are only ranked.
    sureness = "score {:.2f}".format if prediction.counts_findings else likely
    for bag, bag_name in enumerate(dataset.bag_names):
        report(task, bag, len(dataset))
        files = {dataset.sources[s].path: dataset.sources[s].name for s in dataset.sources_of(bag)}
        cues = defaultdict(list)
        for at in range(*findings.offsets[bag : bag + 2]):
            cue = Cue(starts[at], ends[at], names[findings.codes[at]], sureness(findings.p[at]))
            cues[dataset.sources[findings.frames[at]].path].append(cue)
        for path, name in files.items():
            shown = name if len(files) > 1 else bag_name
            yield shown.removesuffix(path.suffix if path else ""), sorted(cues[path])


def _stamp(milliseconds: int) -> str:
    seconds, rest = divmod(milliseconds, 1000)
    return f"{seconds // 3600:02}:{seconds // 60 % 60:02}:{seconds % 60:02},{rest:03}"
