import numpy as np
import pytest

import bagstudio
from bagstudio.core.errors import InputError

PANEL = {"Time": "", "FSC-A": "", "FITC-A": "CD4", "PE-A": "CD8"}


def write_fcs(path, events, panel=PANEL, kind="<f4", **keywords):
    """An FCS 3.1 file, laid out byte by byte."""
    data = np.asarray(events, kind).tobytes()
    start, stop = 2000, 2000 + len(data) - 1
    text = {"$BYTEORD": "4,3,2,1" if ">" in kind else "1,2,3,4", "$MODE": "L", "$NEXTDATA": 0}
    text |= {"$DATATYPE": "F" if "f" in kind else "I", "$PAR": len(panel), "$TOT": len(events)}
    text |= {"$BEGINDATA": start, "$ENDDATA": stop}
    for n, (detector, marker) in enumerate(panel.items(), 1):
        text |= {f"$P{n}N": detector, f"$P{n}B": 8 * int(kind[-1]), f"$P{n}E": "0,0"}
        text |= {f"$P{n}R": 1024} | ({f"$P{n}S": marker} if marker else {})
    text |= {f"${key}": value for key, value in keywords.items()}
    body = "".join(f"/{key}/{value}" for key, value in text.items()) + "/"
    header = "FCS3.1    " + "".join(f"{n:8}" for n in (58, 57 + len(body), start, stop, 0, 0))
    path.write_bytes((header + body).encode().ljust(start) + data)
    return path


def events(seed=0, shift=0):
    values = np.random.default_rng(seed).normal(500, 50, (40, 4))
    values[:, 0], values[:10, 2] = np.arange(40), values[:10, 2] + shift
    return values


def names(data):
    return [column.name for column in data.columns]


@pytest.mark.parametrize("name", ["tube.fcs", "tube.001"])
def test_a_file_is_one_bag_and_time_is_no_feature(tmp_path, name):
    data = bagstudio.read(write_fcs(tmp_path / name, events()))
    assert data.bag_names == ("tube",)
    assert names(data) == ["FSC-A", "FITC-A :: CD4", "PE-A :: CD8"]
    np.testing.assert_allclose(data.bags.X, events()[:, 1:], rtol=1e-6)


def test_amplifiers_are_undone(tmp_path):
    rows = [[0, 100, 256, 7], [1, 300, 512, 9]]
    data = bagstudio.read(write_fcs(tmp_path / "a.fcs", rows, kind=">u2", P2G=4, P3E="4,1"))
    np.testing.assert_allclose(data.bags.X, [[25, 10, 7], [75, 100, 9]])


@pytest.mark.parametrize("channels", ["PE-A,FITC-A", "4,3"])
def test_spillover_is_taken_out(tmp_path, channels):
    true, recorded = events(), events()
    recorded[:, 3] += 0.3 * true[:, 2]
    recorded[:, 2] += 0.05 * true[:, 3]
    path = write_fcs(tmp_path / "a.fcs", recorded, SPILLOVER=f"2,{channels},1,0.05,0.3,1")
    np.testing.assert_allclose(bagstudio.read(path).bags.X, true[:, 1:], rtol=1e-5)


def test_channels_that_were_exported_compensated_stay_as_they_are(tmp_path):
    panel = dict.fromkeys(["Time", "FSC-A", "Comp-FITC-A", "Comp-PE-A"], "")
    path = write_fcs(tmp_path / "a.fcs", events(), panel, SPILLOVER="2,FITC-A,PE-A,1,0.3,0,1")
    np.testing.assert_allclose(bagstudio.read(path).bags.X, events()[:, 1:], rtol=1e-6)


def test_files_are_matched_by_detector_in_training_and_in_use(tmp_path):
    for n in range(8):
        panel = PANEL | {"PE-A": "CD8a"} if n == 3 else PANEL
        write_fcs(tmp_path / f"p{n}.fcs", events(n, 400 * (n % 2)), panel)
    rows = "".join(f"p{n}.fcs,{('normal', 'ill')[n % 2]}\n" for n in range(8))
    (tmp_path / "labels.csv").write_text("file,label\n" + rows)
    data = bagstudio.read(tmp_path)
    assert len(data) == 8 and names(data)[-1] == "PE-A :: CD8"
    assert any("CD8a" in note for note in data.notes)
    model = bagstudio.train(data, "MI-SI")
    alone = bagstudio.predict(model, tmp_path / "p3.fcs")
    assert alone.bag_predictions == ["ill"]
    np.testing.assert_allclose(alone.bag_proba, model.predict(data).bag_proba[[3]], atol=1e-6)


def test_another_panel_is_refused(tmp_path):
    write_fcs(tmp_path / "a.fcs", events())
    write_fcs(tmp_path / "b.fcs", events(1), PANEL | {"FITC-A": "CD8", "PE-A": "CD4"})
    with pytest.raises(InputError, match="differ in the columns"):
        bagstudio.read(tmp_path)


@pytest.mark.parametrize("matrix", ["2,FITC-A,PE-A,1,1,1,1", "2,FITC-A,PE-A,1,0", "two"])
def test_a_faulty_matrix_is_refused(tmp_path, matrix):
    with pytest.raises(InputError, match="spillover"):
        bagstudio.read(write_fcs(tmp_path / "a.fcs", events(), SPILLOVER=matrix))


def test_damage_gives_a_message_or_data(tmp_path):
    path, random = write_fcs(tmp_path / "a.fcs", events()), np.random.default_rng(0)
    whole, refused = path.read_bytes(), 0
    for attempt in range(150):
        damaged = bytearray(whole[: random.integers(1, len(whole))] if attempt < 30 else whole)
        damaged[random.integers(min(len(damaged), 400))] = random.choice(list(b"0189/-A \xff"))
        path.write_bytes(damaged)
        try:
            assert len(bagstudio.read(path)) == 1
        except InputError:
            refused += 1
    assert refused >= 30
