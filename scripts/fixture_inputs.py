"""Generate the tables, photos, texts and recordings that make_fixtures.py trains on."""

import csv
import wave

import av
import numpy as np
from PIL import Image

CLASSES = ("good", "crack", "dent")
QUANTITIES = ("number", "count", "grade")
GRADES = ("low", "moderate", "high")
WORDS = ("smooth even surface", "long thin split", "round shallow hollow")


def write_csv(path, rows):
    with path.open("w", newline="", encoding="utf-8") as file:
        writer = csv.DictWriter(file, list(rows[0]), lineterminator="\n")
        writer.writeheader()
        writer.writerows(rows)


def bag_codes(kind, bag, classes, size, random):
    """The classes of a bag's instances."""
    own = bag % classes
    if kind in ("same", "ordered", "linked", "tagged", "kinds"):
        return [own] * size
    if kind == "once":
        return random.permutation(classes).tolist()
    if kind == "instances":
        return random.integers(classes, size=size).tolist()
    if kind in QUANTITIES:
        return [1] * (bag % size) + [0] * (size - bag % size)
    if kind in ("sets", "mixed") and bag % 5 == 4:
        return [*range(classes), *[0] * (size - classes)]
    count = {"fraction": size - 1, "shares": 1 + bag % (size - 1)}.get(kind, 1)
    return [own] * count + [0] * (size - count)


def bag_label(kind, bag, codes):
    names = [CLASSES[code] for code in codes]
    if kind == "shares" or (kind == "mixed" and bag % 4 == 1):
        return ";".join(f"{n}: {names.count(n) / len(names):.0%}" for n in sorted({*names}))
    if kind in QUANTITIES:
        count = sum(codes)
        return {"number": 1.37 * count + bag / 50, "count": count, "grade": GRADES[count // 2]}[
            kind
        ]
    if kind == "kinds":
        return ("oak", "elm", "ash")[codes[0]]
    if kind == "mixed" and bag % 8 == 7:
        return ""
    return ";".join(sorted({*names} - {"good"})) or "good"


def point(pattern, code, bag, random):
    """Three features, in which the classes differ in the way that ``pattern`` names."""
    x = random.normal(size=3)
    if pattern == "ring":
        x *= (0.5 + 2 * code) / np.linalg.norm(x) + 0.25 * random.normal()
    elif pattern == "checks":
        x[:2] = random.integers(2, size=2) * 2 + random.normal(0, 0.2, 2)
        x[0] += code
    elif pattern == "stripes":
        x[0] = 2 * random.integers(4) + code + random.normal(0, 0.1)
    elif pattern == "either":
        x[bag // 2 % 2] += 4 * bool(code) * (-1) ** (bag // 4)
    elif code:
        x[code - 1] += {"plain": 4, "weak": 1.3, "tails": 2, "noise": 0}[pattern]
    return np.exp(x) if pattern == "tails" else x


def table_rows(kind, classes, pattern, count, seed, size=5):
    random, rows = np.random.default_rng(seed), []
    for bag in range(count):
        codes = bag_codes(kind, bag, classes, size, random)
        for step, code in enumerate(codes):
            row = {"id": f"r{len(rows)}", "bag": f"b{bag:02}"}
            if kind in ("instances", "ordered", "linked", "once", "tagged"):
                row["instance_label"] = CLASSES[code]
            else:
                row["label"] = bag_label(kind, bag, codes)
            if kind == "mixed":
                row["instance_label"] = CLASSES[code] if bag % 4 == 3 else ""
            if kind == "ordered":
                row["step"] = step
            row |= zip("uvw", point(pattern, code, bag, random).round(2).tolist(), strict=True)
            if kind == "words":
                row["w"] = "" if len(rows) % 11 == 3 else row["w"]
                row["shade"] = random.choice(["dark", "pale", "grün"])
                row["remark"] = f"We saw a {WORDS[code]} near the {random.choice(['rim', 'hub'])}."
            rows.append(row)
    return rows


def link_rows(rows):
    """Each row is linked to the next in its bag, and a bag to a later one of the same class."""
    pairs = [(a, a + 1) for a in range(len(rows) - 1) if rows[a]["bag"] == rows[a + 1]["bag"]]
    pairs += [(a, a + 30) for a in range(0, len(rows) - 30, 5)]
    return [{"from": rows[a]["id"], "to": rows[b]["id"], "weight": 1 + a % 2} for a, b in pairs]


def write_photos(folder, count, seed, size=(48, 32), masks=False):
    """Noisy photos, of which every other has a red spot."""
    random, rows = np.random.default_rng(seed), []
    (folder / "masks" if masks else folder).mkdir(parents=True)
    for number in range(count):
        grey = random.integers(100, 150, (size[1] // 4, size[0] // 4, 1), np.uint8)
        pixels, name = grey.repeat(4, 0).repeat(4, 1).repeat(3, 2), f"p{seed}-{number:02}.png"
        spot = np.zeros(pixels.shape[:2], bool)
        x, y = (16 * random.integers(side // 16) for side in size)
        spot[y + 2 : y + 14, x + 2 : x + 14] = number % 2
        pixels[spot] = 200, 40, 30
        Image.fromarray(pixels).save(folder / name)
        if masks:
            Image.fromarray(spot).save(folder / "masks" / name)
        rows.append({"image": name, "label": CLASSES[number % 2], "group": f"g{number // 2}"})
    write_csv(folder / "labels.csv", rows)


def write_smears(folder, counts, side):
    """Noisy photos with dark squares, each in a cell of its own, and a sheet of their numbers."""
    random, rows = np.random.default_rng(9), []
    folder.mkdir()
    for number, count in enumerate(counts):
        pixels = random.integers(150, 170, (96, 96, 3), np.uint8)
        for cell in random.permutation((48 // side) ** 2)[:count]:
            y, x = (2 * side * place for place in divmod(cell, 48 // side))
            size = random.integers(side // 2, side + 1)
            pixels[y : y + size, x : x + size] = 90, 30, 120
        Image.fromarray(pixels).save(folder / f"s{number:02}.png")
        rows.append({"image": f"s{number:02}.png", "label": count})
    write_csv(folder / "labels.csv", rows)


def write_document(path, faulty, random):
    """Four sentences, of which the third tells of a crack in a faulty one."""
    places = random.choice(["rim", "hub", "edge", "base"], 4)
    seen = [WORDS[0], WORDS[0], WORDS[faulty], WORDS[0]]
    sentences = [f"We saw a {one} near the {at}." for one, at in zip(seen, places, strict=True)]
    path.write_text(" ".join(sentences), encoding="utf-8")


def write_sound(path, faulty, random):
    """A second of hiss, with a tone in its second half if it is faulty."""
    samples = random.normal(128, 3, 2000)
    samples[1200:1700] += 60 * faulty * np.sin(np.arange(500))
    with wave.open(str(path), "wb") as file:
        file.setparams((1, 1, len(samples), 0, "NONE", ""))
        file.writeframes(samples.astype(np.uint8).tobytes())


def write_signal(path, faulty, random):
    """Eight seconds of a wave, which shakes for one of them if it is faulty."""
    times = np.arange(80) / 10
    volts = np.sin(2 * np.pi * times) + random.normal(0, 0.05, len(times))
    volts[50:60] += 3 * faulty * (-1) ** np.arange(10)
    write_csv(path, [{"time": t, "volts": v} for t, v in zip(times, volts.round(2), strict=True)])


def write_clip(path, faulty, random):
    """Two seconds of a still scene, with a red spot in the second if it is faulty.

    The codec is lossless, so that every version of FFmpeg gives the same pixels."""
    pixels = random.integers(100, 150, (4, 4, 1), np.uint8).repeat(8, 0).repeat(8, 1).repeat(3, 2)
    with av.open(str(path), "w") as file:
        stream = file.add_stream("ffv1", rate=2, width=32, height=32, pix_fmt="bgr0")
        for number in range(4):
            if faulty and number == 2:
                pixels[18:30, 2:14] = 200, 40, 30
            file.mux(stream.encode(av.VideoFrame.from_ndarray(pixels, "rgb24")))
        file.mux(stream.encode())


#: For each medium but tables and images: its suffix, its writer, and options that need no weights.
MEDIA = {
    "document": (".txt", write_document, {"encoder": "basic"}),
    "sound": (".wav", write_sound, {"encoder": "basic", "window": 0.4}),
    "signal": (".csv", write_signal, {"as_": "signal", "window": 2}),
    "video": (".mkv", write_clip, {"encoder": "basic", "tile": 16, "window": 0.5}),
}


def write_files(folder, medium, count, seed):
    """Labelled files of one of ``MEDIA``, every other faulty. Returns the options to read them."""
    suffix, write, options = MEDIA[medium]
    random, rows = np.random.default_rng(seed), []
    folder.mkdir()
    for number in range(count):
        rows.append({"file": f"f{seed}-{number}{suffix}", "label": CLASSES[number % 2]})
        write(folder / rows[-1]["file"], number % 2, random)
    write_csv(folder / "labels.csv", rows)
    return options
