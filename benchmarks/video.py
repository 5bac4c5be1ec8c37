"""Video: scores on a footpath's clips, and the cost of a longer one.

python -m benchmarks.video [scores] [long]

Both read recordings/ped2 from BAGSTUDIO_TEST_DATA. ``long`` times the encoding only while the
feature cache lacks its videos.
"""

import tempfile
from dataclasses import replace
from pathlib import Path

import av
import numpy as np

import bagstudio
from bagstudio.core.dataset import Dataset
from bagstudio.core.metrics import auc
from bagstudio.media.recordings.video.motion import NAMES
from benchmarks.datasets import data_folder, print_table, run_parts, selected
from benchmarks.measure import Work, measure


def footpath() -> Path:
    return data_folder() / "recordings" / "ped2"


def still(data: Dataset) -> Dataset:
    """The dataset without its features of motion."""
    looks = slice(-len(NAMES))
    bags = replace(data.bags, values=np.ascontiguousarray(data.bags.X[:, looks]))
    return replace(data, bags=bags, columns=data.columns[looks])


def background_only(data: Dataset) -> float:
    """The clip AUC in five grouped folds that train on normal clips alone."""
    normal = data.classes.index("normal")
    odd, folds, p = data.labels.codes != normal, data.bags.groups % 5, np.zeros(len(data))
    for fold in range(5):
        model = bagstudio.train(data[(folds != fold) & ~odd])
        p[folds == fold] = -model.predict(data[folds == fold], findings=False).bag_proba[:, normal]
    return auc(odd, p)


def scores() -> None:
    def rows():
        for encoder in selected(("dinov2-registers", "basic")):
            data = bagstudio.read(footpath(), group="video", encoder=encoder)
            for name, features in (("with motion", data), ("still frames", still(data))):
                bag = bagstudio.cross_validate(features).summary()["bag"]
                yield [
                    encoder,
                    name,
                    bag["auc"],
                    bag["balanced_accuracy"],
                    background_only(features),
                ]

    header = ["Encoder", "Features", "Clip AUC", "Balanced accuracy", "AUC, normal clips only"]
    print_table(header, rows(), "Five folds split by video")


def joined(path: Path, minutes: int) -> Path:
    """The clips one after the other, over and over, without encoding them again."""
    clips = sorted(footpath().glob("clips/*.mp4"))
    with av.open(str(path), "w") as out:
        stream, shift = None, 0
        for number in range(40 * minutes):
            with av.open(str(clips[number % len(clips)])) as clip:
                own = clip.streams.video[0]
                stream = stream or out.add_stream_from_template(own)
                for packet in filter(lambda packet: packet.size, clip.demux(own)):
                    packet.pts, packet.dts = packet.pts + shift, packet.dts + shift
                    packet.stream = stream
                    out.mux(packet)
                shift += own.duration
    return path


def applying(path: Path) -> Work:
    model = bagstudio.train(bagstudio.read(footpath(), encoder="basic", window=1)[:24])
    return lambda: f"{len(model.predict(bagstudio.read_for(model, path)).findings)} findings"


def long() -> None:
    with tempfile.TemporaryDirectory() as folder:
        for minutes in (1, 10):
            path = joined(Path(folder) / f"{minutes}.mp4", minutes)
            print(f"{minutes} minutes:", measure(applying, path, timeout=1200))


if __name__ == "__main__":
    run_parts({"scores": scores, "long": long}, __doc__)
