"""Sound: scores on speech and generated noises, whisper-tiny beside transformers, and long files.

python -m benchmarks.sound [scores] [peer] [long]

``scores`` and ``peer`` read recordings/spoken_digits from BAGSTUDIO_TEST_DATA, and ``peer`` needs
torch and transformers.
"""

import os
import tempfile
import time
from collections.abc import Callable
from itertools import product
from pathlib import Path

import av
import numpy as np

import bagstudio
from bagstudio import formats
from bagstudio.core.arrays import Array
from bagstudio.core.data_options import DataOptions
from bagstudio.core.dataset import Dataset
from bagstudio.core.metrics import auc
from bagstudio.media.recordings.sound import decode
from bagstudio.media.recordings.sound.encoders import NAMES
from bagstudio.media.recordings.sound.spectrum import power_spectra
from bagstudio.media.recordings.sound.whisper import Whisper, log_mel
from benchmarks import made_sounds
from benchmarks.datasets import data_folder, print_table, run_parts, selected
from benchmarks.measure import Work, measure

# Whisper's sample rate, and the samples that it takes at once.
RATE, CHUNK = 16_000, 480_000


def digits() -> Path:
    return data_folder() / "recordings" / "spoken_digits"


def background_only(data: Dataset, background: str) -> list[float]:
    """The clip AUC and the hit rate in five grouped folds that train on no positive clip."""
    positive = data.labels.codes != list(data.classes).index(background)
    folds, p, hits = data.bags.groups % 5, np.zeros(len(data)), np.zeros(len(data), bool)
    for fold in range(5):
        test = data[folds == fold]
        found = bagstudio.train(data[(folds != fold) & ~positive]).predict(test, findings=False)
        code = list(found.classes).index(background)
        odd = -found.instance_values[:, code]
        p[folds == fold] = test.bags.max(odd)
        hits[folds == fold] = test.truth.codes_in(found.classes)[test.bags.argmax(odd)] != code
    return [auc(positive, p), float(hits[positive].mean())]


def scores() -> None:
    def rows(made: Path):
        sets = {"spoken digits": (digits(), "speaker", "none")}
        sets |= {k: (made_sounds.make(k, made / k), "site", "normal") for k in made_sounds.KINDS}
        for name, encoder in product(selected(sets), NAMES):
            folder, group, background = sets[name]
            options = {"group": group, "events": folder / "events.csv", "encoder": encoder}
            data = bagstudio.read(folder, **options)
            found = bagstudio.cross_validate(data).summary()
            labelled = found["bag"]["auc"], found["instance"]["hit_rate"]
            yield [name, encoder, *labelled, *background_only(data, background)]

    header = ["Data", "Encoder", "Clip AUC", "Hit rate", "AUC, good only", "Hit rate, good only"]
    with tempfile.TemporaryDirectory() as made:
        print_table(header, rows(Path(made)), "Five grouped folds")


def at_whispers_rate(path: Path) -> Array:
    converter = av.AudioResampler("flt", "mono", RATE)
    with av.open(path) as file:
        frames = [f for one in [*file.decode(audio=0), None] for f in converter.resample(one)]
    return np.concatenate([frame.to_ndarray()[0] for frame in frames])


def transformers() -> Callable[[Array], Array]:
    """The published way to run the encoder on up to 30 s, with the same mean of its blocks."""
    import torch
    from transformers import WhisperFeatureExtractor, WhisperModel

    torch.set_num_threads(1)
    extractor, model = (
        kind.from_pretrained(Whisper.download.repository, revision=Whisper.download.revision)
        for kind in (WhisperFeatureExtractor, WhisperModel)
    )
    states = []
    for layer in model.encoder.layers[1:]:
        layer.register_forward_hook(lambda _layer, _input, output: states.append(output[0]))

    @torch.inference_mode()
    def tokens(sound: Array) -> Array:
        states.clear()
        model.encoder(extractor(sound, sampling_rate=RATE, return_tensors="pt").input_features)
        return torch.nn.functional.normalize(torch.stack(states), dim=-1).mean(0).numpy()

    return tokens


def write(path: Path, sound: Array, rate: int) -> Path:
    """A WAV file of these (samples, channels), or an MP3 file that can be joined to others."""
    layout, codec = ("mono", "stereo")[sound.shape[1] - 1], path.suffix[1:]
    bare = {"write_xing": "0", "id3v2_version": "0"} if codec == "mp3" else {}
    with av.open(path, "w", container_options=bare) as file:
        stream = file.add_stream({"wav": "pcm_s16le"}.get(codec, codec), rate, layout=layout)
        frame = av.AudioFrame.from_ndarray(np.float32(sound).reshape(1, -1), "flt", layout)
        frame.sample_rate, frame.pts = rate, 0
        file.mux([*stream.encode(frame), *stream.encode(None)])
    return path


def peer() -> None:
    """All start from the file, and run on one thread and in turns, to meet the same load."""
    os.environ["BAGSTUDIO_ENCODER_THREADS"] = "1"
    theirs, clips = transformers(), sorted((digits() / "clips").iterdir())
    speech = np.concatenate([at_whispers_rate(clip) for clip in clips])
    mel = log_mel(np.concatenate(list(power_spectra([speech[:CHUNK, None]], RATE, 201))))
    expected, rows = theirs(speech[:CHUNK]), []
    for precision in ("int8", "float32"):
        found = Whisper(None, precision).tokens(np.maximum(mel, mel.max() - 2))
        lengths = np.linalg.norm(found, axis=1) * np.linalg.norm(expected, axis=1)
        cosine = np.mean((found * expected).sum(axis=1) / lengths)
        rows.append([precision, f"{cosine:.6f}", f"{np.abs(found - expected).max():.1e}"])
    print_table(["Precision", "Mean cosine", "Largest difference"], rows, "30 s of speech")

    def seconds(path: Path) -> list[float]:
        started = time.process_time()
        sound = at_whispers_rate(path)
        for start in range(0, len(sound), CHUNK):
            theirs(sound[start : start + CHUNK])
        times = [started, time.process_time()]
        for precision in ("int8", "float32"):
            (part,) = formats.read(
                path, DataOptions().having(precision=precision)
            ).bags.values.parts
            list(part.blocks())
            times.append(time.process_time())
        return np.diff(times).tolist()

    seconds(clips[0])
    with tempfile.TemporaryDirectory() as folder:
        minutes = speech[: 20 * CHUNK].reshape(5, -1, 1)
        long = [write(Path(folder, f"{n}.wav"), sound, RATE) for n, sound in enumerate(minutes)]
        rows = []
        for name, paths in ("30 clips", clips[::6]), ("5 files of 2 minutes", long):
            used = np.sum([seconds(path) for path in paths], axis=0)
            rows.append([name, *(f"{one:.2f} s ({used[0] / one:.1f}×)" for one in used)])
    print_table(["CPU time", "transformers", "int8", "float32"], rows, "whisper-tiny")


def encoding(path: Path, encoder: str) -> Work:
    os.environ |= {"BAGSTUDIO_CACHE": str(path.parent / "cache"), "BAGSTUDIO_ENCODER_THREADS": "1"}
    return lambda: bagstudio.read(path, encoder=encoder).bags.n_instances


def seeking(path: Path) -> Work:
    """Read the last second."""
    found = decode.header(path)
    return lambda: sum(map(len, decode.samples(path, found.samples - found.rate)))


def long() -> None:
    sound = np.random.default_rng(0).normal(0, 0.05, (441_000, 2))

    def rows(folder: Path):
        # The graph is built beforehand, as it is only once on a computer.
        measure(encoding, short := write(folder / "short.mp3", sound, 44_100), NAMES[0])
        for minutes in 6, 60:
            with (path := folder / f"{minutes}.mp3").open("wb") as file:
                file.writelines([short.read_bytes()] * 6 * minutes)
            costs = [*(measure(encoding, path, name) for name in NAMES), measure(seeking, path)]
            yield [f"{minutes} minutes", *(cost.beside(cost) for cost in costs)]

    with tempfile.TemporaryDirectory() as folder:
        print_table(["File", *NAMES, "Last second"], rows(Path(folder)), "MP3, 44.1 kHz, stereo")


if __name__ == "__main__":
    run_parts({"scores": scores, "peer": peer, "long": long}, __doc__)
