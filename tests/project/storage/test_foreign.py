"""Someone else's project, or a damaged one, is checked before use and writes nowhere else."""

import json
import os
import pickle
import shutil
import sqlite3
import tracemalloc
import zlib
from contextlib import closing
from dataclasses import replace

import numpy as np
import pytest

from bagstudio.core.errors import BagstudioError, InputError
from bagstudio.core.settings import Settings
from bagstudio.core.texts import Texts
from bagstudio.project import Project, edits, read_project
from bagstudio.project.files.links import check_files
from bagstudio.project.storage.archive import Archive
from tests.project.made import content, photos, project_of, rectangle, table

ODD_VALUES = (None, -1, 0, 1 << 40, 1e308, "", "../../x", "\0", [], [[]], {}, {"a": 1}, True)
ROUNDS = int(os.environ.get("BAGSTUDIO_FUZZ_ROUNDS", 80))


@pytest.fixture(scope="module")
def originals(tmp_path_factory):
    folder = tmp_path_factory.mktemp("originals")
    data = table(truth=Texts.of("abababab"), extras={"note": Texts.of("12345678")})
    data = replace(data, bags=replace(data.bags, links=np.array([[0, 1]])))
    with project_of(folder, data, "table.bagproj") as rows:
        rows.apply(edits.NewBag([0]))
        rows.set_settings(Settings(scenario="MI-SI"))
        rows.set_cached("model", b"bytes")
    with project_of(folder, photos(folder / "photos"), "images.bagproj") as images:
        images.apply(edits.AddShape(0, rectangle(0, 0, 30, 30, "spot")))
        images.apply(edits.RemoveInstances([3]))
    return rows.path, images.path


@pytest.fixture
def path(originals, tmp_path):
    return shutil.copy(originals[0], tmp_path / "theirs.bagproj")


def run_sql(path, script, *values):
    with closing(sqlite3.connect(path)) as connection, connection:
        return connection.execute(script, values).fetchall()


def use(path):
    """What a window does with a project that it has just opened."""
    with Project.open(path) as project:
        dataset = project.dataset()
        if not dataset.sources:
            content(dataset)
        check_files(dataset)
        project.settings, project.thresholds, project.cached("model")
        project.apply(edits.LabelBags([0], "new"))
        project.apply(edits.MergeBags([0, 1]))
        if dataset.sources:
            project.apply(edits.AddShape(0, rectangle(0, 0, 9, 9, "new")))
        project.undo()


def mutated(node, random):
    """JSON with one value, somewhere in it, replaced or left out."""
    keys = (
        list(node) if isinstance(node, dict) else range(len(node)) if isinstance(node, list) else ()
    )
    if not keys or random.random() < 0.1:
        return ODD_VALUES[random.integers(len(ODD_VALUES))]
    key = keys[random.integers(len(keys))]
    if random.random() < 0.15:
        del node[key]
    else:
        node[key] = mutated(node[key], random)
    return node


def damage(path, random):
    """Change a header, or a blob together with its checksum, or raw bytes of the file."""
    slots = run_sql(path, "SELECT name, header FROM slots ORDER BY name")
    slots += [slot for slot in slots if slot[0] in ("about", "images", "parts")] * 5
    name, header = slots[random.integers(len(slots))]
    header, way = json.loads(header), random.random()
    if way < 0.15:
        raw = np.frombuffer(path.read_bytes(), np.uint8).copy()
        raw[random.choice(np.flatnonzero(raw), 3)] = random.integers(0, 256, 3)
        path.write_bytes(raw[: None if way < 0.12 else random.integers(len(raw))])
    elif way < 0.4 or not header["blobs"]:
        text = json.dumps(mutated(header, random))
        run_sql(path, "UPDATE slots SET header = ? WHERE name = ?", text, name)
    else:
        blob = header["blobs"][0]
        data = bytearray(run_sql(path, "SELECT data FROM blobs WHERE id = ?", blob)[0][0])
        if "dtype" in header or name.startswith("cache/"):
            data[random.integers(len(data))] = random.integers(256)
        else:
            data = json.dumps(mutated(json.loads(data), random)).encode()
        run_sql(
            path, "UPDATE blobs SET data = ?, crc = ? WHERE id = ?", data, zlib.crc32(data), blob
        )


@pytest.mark.parametrize("kind", [0, 1], ids=["table", "images"])
def test_a_damaged_project_works_or_is_refused_in_plain_words_and_little_memory(
    originals, tmp_path, kind
):
    refused, path = 0, tmp_path / "fuzzed.bagproj"
    tracemalloc.start()
    try:
        for seed in range(ROUNDS):
            shutil.copy(originals[kind], path)
            damage(path, np.random.default_rng([kind, seed]))
            try:
                use(path)
            except BagstudioError as error:
                refused += str(pickle.loads(pickle.dumps(error))) == str(error)
        assert tracemalloc.get_traced_memory()[1] < 50 << 20
    finally:
        tracemalloc.stop()
    assert refused > ROUNDS / 3


def test_one_flipped_bit_in_a_label_is_noticed(path):
    (header,) = run_sql(path, "SELECT header FROM slots WHERE name = 'label_kinds'")[0]
    blob = json.loads(header)["blobs"][0]
    run_sql(path, "UPDATE blobs SET data = ? WHERE id = ?", bytes([1, 1, 0, 0, 1]), blob)
    with pytest.raises(InputError, match="checksum"):
        Project.open(path)


def test_a_damaged_cache_entry_counts_as_absent(path):
    run_sql(path, "UPDATE blobs SET data = ? WHERE data = ?", b"other", b"bytes")
    with Project.open(path) as project:
        assert project.cached("model") is None


@pytest.mark.parametrize(
    "script",
    [
        "CREATE TRIGGER t AFTER INSERT ON slots BEGIN DELETE FROM blobs; END",
        "CREATE VIEW a AS SELECT * FROM slots",
        "UPDATE slots SET header = replace(header, '<i8', '|O') WHERE name = 'rows'",
        "INSERT INTO slots SELECT 'again', header FROM slots WHERE name = 'rows'",
        "DELETE FROM blobs",
    ],
)
def test_stored_sql_objects_and_repeated_or_missing_blobs_are_refused(path, script):
    run_sql(path, script)
    with pytest.raises(InputError, match="damaged"):
        Project.open(path)


@pytest.mark.parametrize(
    ("slot", "change"),
    [
        ("index", lambda index: index + 1),
        ("links", lambda links: links - 1),
        ("offsets", lambda offsets: offsets[::-1]),
        ("instance_labels", lambda codes: codes + 3),
        ("parts", lambda parts: (replace(parts[0], rows=1 << 40),)),
    ],
)
def test_sizes_and_indices_are_checked(path, slot, change):
    archive = Archive(path)
    archive.refresh()
    archive.write({slot: change(archive.values[slot])})
    with pytest.raises(InputError, match="damaged"):
        read_project(path)


def test_an_images_hash_cannot_name_a_file(originals, tmp_path):
    archive = Archive(shutil.copy(originals[1], tmp_path / "theirs.bagproj"))
    archive.refresh()
    archive.write({"images": tuple(replace(i, digest="../../x") for i in archive.values["images"])})
    with pytest.raises(InputError, match="hexadecimal"):
        Project.open(archive.path)


def test_names_are_only_ever_text(tmp_path):
    data = photos(tmp_path / "in" / "photos")
    names = ("../../escaped.png", str(tmp_path / "absolute.png"), "'); DROP TABLE slots; --\udce9")
    images = tuple(replace(i, name=name) for i, name in zip(data.sources, names, strict=True))
    with project_of(tmp_path / "in", replace(data, bag_names=names, sources=images)) as project:
        project.apply(edits.LabelBags([0], "../<b>class"))
        packed = project.pack(tmp_path / "out" / "pack")
    assert read_project(packed).bag_names == names
    assert sorted(path.name for path in tmp_path.iterdir()) == ["in", "out"]
    assert [path.name for path in (tmp_path / "out").iterdir()] == ["pack"]


def test_a_link_in_place_of_the_lock_is_not_followed(path, tmp_path):
    path.with_name(f".{path.name}.lock").symlink_to(tmp_path / "elsewhere")
    use(path)
    assert not (tmp_path / "elsewhere").exists()


def test_a_pack_never_carries_a_file_that_is_no_image(tmp_path):
    data = photos(tmp_path / "photos")
    (tmp_path / "diary.txt").write_text("private")
    posing = replace(data.sources[0], path=tmp_path / "diary.txt", digest="")
    with project_of(tmp_path, replace(data, sources=(posing, *data.sources[1:]))) as project:
        with pytest.raises(InputError, match="not an image"):
            project.pack(tmp_path / "pack")
        assert not (tmp_path / "pack").exists()
