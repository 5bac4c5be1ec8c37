"""Make the pictures on the samples' cards: python scripts/make_sample_covers.py

Each shows what is particular to its sample. One without a cover shows its first photo.
"""

import csv
import json
from pathlib import Path

import numpy as np
from PIL import Image, ImageColor, ImageDraw, ImageFont
from scipy import ndimage

from bagstudio.core.colours import PALETTE
from bagstudio.media.recordings.sound.decode import header, samples

ROOT = Path(__file__).resolve().parents[1]
SAMPLES, COVERS = ROOT / "sample_data", ROOT / "resources" / "samples"
# Covers are drawn at this size, and reduced to have smooth edges.
SIDE, SAVED = 576, 192
GROUND = PALETTE[0], PALETTE[2], PALETTE[1]


def square(path, left, top, side):
    photo = Image.open(path).convert("RGB").crop((left, top, left + side, top + side))
    return photo.resize((SIDE, SIDE), Image.Resampling.BICUBIC)


def rows_of(path):
    with path.open(encoding="utf-8") as file:
        return list(csv.reader(file))[1:]


def surface_defects(folder):
    """The longest flaw of the first tile, which is a crack."""
    flaws = ndimage.label(np.asarray(Image.open(folder / "masks" / "tile-01.png")), np.ones((3, 3)))
    boxes = np.array(
        [(x.start, y.start, x.stop, y.stop) for y, x in ndimage.find_objects(flaws[0])]
    )
    sides = (boxes[:, 2:] - boxes[:, :2]).max(axis=1) + 16
    box, side = boxes[sides.argmax()], sides.max()
    left, top = np.clip((box[:2] + box[2:] - side) // 2, 0, [384 - side, 288 - side])
    return square(folder / "images" / "tile-01.jpg", int(left), int(top), int(side))


def ground_cover(folder):
    name, *shares = rows_of(folder / "labels.csv")[2]
    cover = square(folder / "images" / name, 48, 0, 288)
    pen, font = ImageDraw.Draw(cover), ImageFont.load_default(84)
    for place, share in enumerate(shares):
        left = place * SIDE / 3
        pen.rectangle((left, SIDE - 150, left + SIDE / 3, SIDE), GROUND[place])
        pen.text((left + SIDE / 6, SIDE - 75), share, "white", font, "mm", stroke_width=1)
    return cover


def painted_ground(folder):
    cover = square(folder / "images" / "plot-01.jpg", 96, 0, 288)
    pen = ImageDraw.Draw(cover)
    shapes = json.loads((folder / "strokes" / "plot-01.json").read_text())["shapes"]
    for shape, colour in zip(shapes, GROUND, strict=False):
        points = [(2 * (x - 96), 2 * y) for x, y in shape["points"]]
        for ink, width in (("white", 66), (colour, 48)):
            pen.line(points, ink, width, "curve")
            for end in (points[0], points[-1]):
                pen.circle(end, width / 2, ink)
    return cover


def districts(folder):
    """A made-up map, shaded by the first districts' rates."""
    rates = np.array([float(rate[:-1]) for _, rate in rows_of(folder / "rates.csv")[:16]])
    towns = (np.indices((4, 4)).reshape(2, -1).T + np.random.default_rng(0).random((16, 2))) / 4
    places = np.indices((SIDE, SIDE)).transpose(1, 2, 0)[:, :, None] / SIDE
    distances = np.linalg.norm(places - towns, axis=3)
    depth = (rates / rates.max())[distances.argmin(axis=2), None]
    pixels = (1 - depth) * (222, 236, 246) + depth * ImageColor.getrgb(PALETTE[1])
    pixels[np.diff(np.sort(distances)[..., :2])[..., 0] < 0.012] = 255
    return Image.fromarray(pixels.astype(np.uint8))


def musk(folder):
    """A benzene ring with a group on each corner, as in the nitro musks."""
    cover = Image.new("RGB", (SIDE, SIDE), "#26304a")
    pen, angles = ImageDraw.Draw(cover), np.arange(7) * np.pi / 3
    ring, groups = (SIDE / 2 + r * np.c_[np.sin(angles), np.cos(angles)] for r in (110, 220))
    pen.line(ring.ravel().tolist(), "#c9d1e3", 16)
    for place in range(6):
        pen.line([*ring[place], *groups[place]], "#c9d1e3", 16)
        pen.circle(tuple(ring[place]), 30, "#f2f4f9")
        pen.circle(tuple(groups[place]), 42, (PALETTE[6], PALETTE[5])[place % 2])
    return cover


def cell_groups(folder):
    """Stained cells in groups of three."""
    cover, random = Image.new("RGB", (SIDE, SIDE), "#f8e3ee"), np.random.default_rng(1)
    pen = ImageDraw.Draw(cover)
    for centre, size in (((165, 165), 34), ((430, 250), 20), ((220, 430), 24)):
        angles = random.random() + np.arange(3) * 2 * np.pi / 3
        cells = centre + (45 + size) * np.c_[np.sin(angles), np.cos(angles)]
        for cell in cells:
            pen.circle(tuple(cell), 42 + size, "#e6a6c8", "#cc79a7", 5)
        for cell in cells:
            nucleus = tuple(cell + random.normal(0, 5, 2))
            pen.circle(nucleus, size * random.uniform(1, 1.3), "#5b2a86")
    return cover


def digit_sets(folder):
    return square(folder / "images" / "card-01.png", 0, 0, 152)


def customer_messages(folder):
    """A page of lines, with one sentence highlighted."""
    cover = Image.new("RGB", (SIDE, SIDE), "#dfe5f0")
    pen = ImageDraw.Draw(cover)
    pen.rounded_rectangle((70, 44, SIDE - 70, SIDE + 30), 22, "white")
    for left, right, line in ((270, 470, 3), (106, 380, 4)):
        pen.rectangle((left, 80 + 58 * line, right, 132 + 58 * line), PALETTE[0])
    for line, right in enumerate((230, 460, 430, 460, 450, 460, 340, 250)):
        pen.rounded_rectangle((116, 98 + 58 * line, right, 114 + 58 * line), 8, "#596070")
    return cover


def spoken_digits(folder):
    """The waveform of the first clip with a seven, which is highlighted."""
    name, start, end, _ = rows_of(folder / "events.csv")[0]
    path, bars = folder / "clips" / name, 36
    sound = np.abs(np.concatenate(list(samples(path))))
    heights = np.sqrt([part.max() / sound.max() for part in np.array_split(sound, bars)])
    cover = Image.new("RGB", (SIDE, SIDE), "#26304a")
    pen, width = ImageDraw.Draw(cover), SIDE / bars
    for bar, height in enumerate(6 + 210 * heights):
        inside = float(start) < (bar + 0.5) / bars * header(path).seconds < float(end)
        box = bar * width + 2, SIDE / 2 - height, (bar + 1) * width - 3, SIDE / 2 + height
        pen.rounded_rectangle(box, 5, PALETTE[0] if inside else "#c9d1e3")
    return cover


def heartbeats(folder):
    """Three seconds around the first ventricular beat in mid-strip, which is highlighted."""
    name, at, *_ = next(row for row in rows_of(folder / "events.csv") if 3 < float(row[1]) < 7)
    times, volts = np.array(rows_of(folder / "strips" / name), float).T
    x, shown = (times - float(at) + 1.5) / 3 * SIDE, abs(times - float(at)) < 1.55
    y = np.interp(volts, [volts[shown].min(), volts[shown].max()], [SIDE - 90, 90])
    cover = Image.new("RGB", (SIDE, SIDE), "#26304a")
    pen, beat = ImageDraw.Draw(cover), abs(times - float(at) - 0.1) < 0.3
    for part, ink, width in ((shown, "#c9d1e3", 9), (beat, PALETTE[0], 13)):
        pen.line(np.c_[x, y][part].ravel().tolist(), ink, width, "curve")
    return cover


MAKERS = (
    surface_defects,
    ground_cover,
    painted_ground,
    districts,
    musk,
    cell_groups,
    digit_sets,
    customer_messages,
    spoken_digits,
    heartbeats,
)

if __name__ == "__main__":
    COVERS.mkdir(exist_ok=True)
    for maker in MAKERS:
        name = maker.__name__.replace("_", "-")
        maker(SAMPLES / name).reduce(SIDE // SAVED).save(COVERS / f"{name}.jpg", quality=88)
