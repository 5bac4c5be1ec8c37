"""Sounds for tests, which are the same at any sample rate, and files of them."""

import av
import numpy as np

import bagstudio
from bagstudio.media.lookup import medium_of

CODECS = {"wav": "pcm_s16le", "flac": "flac", "mp3": "libmp3lame", "opus": "libopus", "m4a": "aac"}


def murmur(seconds, rate=16000, seed=0):
    """Many swelling tones below 3.4 kHz."""
    rng, time = np.random.default_rng(seed), np.arange(round(seconds * rate)) / rate
    tones = zip(rng.uniform(60, 3400, 60), rng.uniform(0.3, 3, 60), strict=True)
    return sum(
        0.01 * np.sin(6.283 * hz * time) * (1.2 + np.sin(6 * beat * time)) for hz, beat in tones
    )


def save(path, values, rate=16000, codec=None, **options):
    """Write (samples,) or (samples, channels)."""
    path.parent.mkdir(parents=True, exist_ok=True)
    values = np.asarray(values, np.float32).reshape(len(values), -1)
    layout = {1: "mono", 2: "stereo"}.get(values.shape[1], f"{values.shape[1]} channels")
    with av.open(f"file:{path}", "w", container_options=options) as container:
        stream = container.add_stream(codec or CODECS[path.suffix[1:].lower()], rate, layout=layout)
        frame = av.AudioFrame.from_ndarray(values.reshape(1, -1), "flt", layout)
        frame.sample_rate, frame.pts = rate, 0
        container.mux([*stream.encode(frame), *stream.encode(None)])
    return path


def read(path, **options):
    return bagstudio.read(path, **{"encoder": "basic", **options})


def features(path, **options):
    return np.asarray(medium_of(read(path, **options)).encode().bags.X)
