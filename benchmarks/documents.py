"""Documents: the encoders beside transformers, and long input.

python -m benchmarks.documents [peer] [long]

``peer`` reads documents/reviews from BAGSTUDIO_TEST_DATA, and needs torch and transformers.
"""

import os
import tempfile
import textwrap
import time
from collections.abc import Callable, Iterator
from itertools import cycle
from pathlib import Path

import numpy as np

from bagstudio import formats
from bagstudio.core.arrays import Array
from bagstudio.core.data_options import DataOptions
from bagstudio.media.documents.encoders import NETWORKS, MiniLm
from bagstudio.media.documents.medium import Documents
from bagstudio.media.documents.passages import running
from bagstudio.workflow.samples import SAMPLES
from benchmarks.datasets import data_folder, print_table, run_parts
from benchmarks.measure import Work, measure
from tests.media.documents.writing import write_pdf

PAGE = 3000
# Sentences in each turn of the comparison. transformers sorts them by length into batches of 32.
TURN, BATCH = 512, 32


def paragraphs(characters: int) -> Iterator[str]:
    """So much text, from the sample's messages."""
    for path in cycle(sorted(SAMPLES["customer-messages"].folder.glob("messages/*"))):
        text = running(path.read_text(encoding="utf-8"))
        if (characters := characters - len(text)) < 0:
            return
        yield text


def transformers(kind: type[MiniLm]) -> Callable[[list[str]], Array]:
    """The published way to run a network."""
    import torch
    from transformers import AutoModel, AutoTokenizer

    torch.set_num_threads(1)
    tokenizer, model = (
        auto.from_pretrained(kind.download.repository, revision=kind.download.revision)
        for auto in (AutoTokenizer, AutoModel)
    )

    @torch.inference_mode()
    def embed(texts: list[str]) -> Array:
        order, features = np.argsort([len(text) for text in texts]), np.zeros((len(texts), 384))
        for rows in np.split(order, range(BATCH, len(texts), BATCH)):
            batch = tokenizer([texts[row] for row in rows], padding=True, return_tensors="pt")
            total = (model(**batch).last_hidden_state * batch.attention_mask[..., None]).sum(1)
            features[rows] = torch.nn.functional.normalize(total).numpy()
        return features

    return embed


def peer() -> None:
    """All run on one thread and in turns, so that they meet the same load. Sentences of over 400
    characters are left out, as the published way would cut some of them short."""
    os.environ["BAGSTUDIO_ENCODER_THREADS"] = "1"
    data = formats.read(data_folder() / "documents" / "reviews")
    texts = [running(text) for text in Documents(data).passages().tolist() if len(text) <= 400]
    rows = []
    for name, kind in NETWORKS.items():
        rivals = {"transformers": transformers(kind)}
        rivals |= {precision: kind(None, precision).embed for precision in ("float32", "int8")}
        seconds, features = dict.fromkeys(rivals, 0.0), {rival: [] for rival in rivals}
        for embed in rivals.values():
            embed(texts[:1])
        for at in range(0, len(texts), TURN):
            for rival, embed in rivals.items():
                started = time.process_time()
                features[rival] += list(embed(texts[at : at + TURN]))
                seconds[rival] += time.process_time() - started
        for rival, used in seconds.items():
            cosines = np.multiply(features[rival], features["transformers"]).sum(axis=1)
            speeds = f"{len(texts) / used:.0f}", f"{seconds['transformers'] / used:.1f}×"
            rows.append([name, rival, *speeds, f"{cosines.mean():.5f}", f"{cosines.min():.5f}"])
    header = ["Encoder", "Run by", "Sentences a CPU second", "Speed", "Mean cosine", "Least"]
    print_table(header, rows, f"{len(texts):,} sentences of the reviews")


def reading(path: Path) -> Work:
    return lambda: f"{formats.read(path, DataOptions(as_='document')).bags.n_instances:,} sentences"


def long() -> None:
    import docx

    rows = []
    with tempfile.TemporaryDirectory() as folder:
        for pages in (300, 3000):
            texts, base = list(paragraphs(pages * PAGE)), Path(folder, f"{pages} pages")
            base.with_suffix(".txt").write_text("\n\n".join(texts), encoding="utf-8")
            document = docx.Document()
            for text in texts:
                document.add_paragraph(text)
            document.save(base.with_suffix(".docx"))
            lines = [line for text in texts for line in textwrap.wrap(text, 90)]
            write_pdf(base.with_suffix(".pdf"), np.array_split(lines, pages))
            for path in map(base.with_suffix, (".txt", ".docx", ".pdf")):
                rows.append([path.name, *measure(reading, path).cells()])
    print_table(["File", "s", "CPU s", "Peak MB", "Result"], rows, "Reading and splitting")


if __name__ == "__main__":
    run_parts({"peer": peer, "long": long}, __doc__)
