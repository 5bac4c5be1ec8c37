"""Small generated videos."""

from fractions import Fraction

import av
import numpy as np

RATE = 10


def write_video(path, pictures, codec="libx264", *, rate=RATE, times=None, set_up=None, **options):
    """``times`` are those of the pictures, in seconds. ``set_up`` is given the stream."""
    path.parent.mkdir(parents=True, exist_ok=True)
    with av.open(str(path), "w", options=options) as container:
        stream = container.add_stream(codec, rate=rate)
        context = stream.codec_context
        context.height, context.width = pictures[0].shape[:2]
        context.pix_fmt = "yuvj420p" if codec == "mjpeg" else "yuv420p"
        context.gop_size, context.thread_count = 12, 1
        if codec in ("mpeg4", "mpeg2video"):
            context.max_b_frames = 2
        if codec == "libx264":
            context.options = {"crf": "12", "preset": "veryfast"}
        if times is not None:
            context.time_base = Fraction(1, 1000)
        if set_up:
            set_up(stream)
        for number, picture in enumerate(pictures):
            frame = av.VideoFrame.from_ndarray(picture)
            if times is not None:
                frame.pts, frame.time_base = round(times[number] * 1000), context.time_base
            container.mux(stream.encode(frame))
        container.mux(stream.encode())
    return path


def numbered(count):
    """Pictures that show their number, as eight black or white bars."""
    bits = np.unpackbits(np.arange(count, dtype=np.uint8)[:, None], axis=1) * np.uint8(255)
    return list(
        np.broadcast_to(bits.repeat(16, axis=1)[:, None, :, None], (count, 32, 128, 3)).copy()
    )


def number_on(pixels):
    return int(np.packbits(pixels[16, 8::16, 0] > 127)[0])


def scene(seed, *passes, seconds=3):
    """A grey floor, which a square crosses for each (start, end, y, colour)."""
    rng, slabs = np.random.default_rng(seed), np.random.default_rng(0).normal(120, 30, (24, 32, 1))
    floor = slabs.clip(40, 200).repeat(4, 0).repeat(4, 1).repeat(3, 2)
    pictures = [rng.normal(floor, 3).astype(np.uint8) for _ in range(seconds * RATE)]
    for start, end, y, colour in passes:
        for step, number in enumerate(range(round(start * RATE), round(end * RATE))):
            pictures[number][y : y + 20, 8 + 5 * step : 28 + 5 * step] = colour
    return pictures


RED, BLUE = (230, 30, 30), (30, 30, 230)


def write_clips(folder, count=8, first_seed=0):
    """Clips of 3 s. In the odd ones a red square passes from 1 s to 2 s."""
    labels, events = ["clip,label"], ["bag,start,end,class"]
    for number in range(count):
        name, passes = f"{number:02}.mp4", [(1, 2, 16 + 4 * number, RED)] * (number % 2)
        write_video(folder / name, scene(first_seed + number, *passes))
        labels.append(f"{name},{'cart' if passes else 'normal'}")
        events += [f"{name},1,2,cart"] * len(passes)
    (folder / "labels.csv").write_text("\n".join(labels))
    (folder / "events.csv").write_text("\n".join(events))
    return folder
