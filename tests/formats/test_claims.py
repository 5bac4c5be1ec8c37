"""Which medium reads a folder that holds files of several kinds."""

import sys

import pytest

import bagstudio
from bagstudio import BagstudioError
from bagstudio.cli.app import main
from bagstudio.formats.claims import claimant
from tests.media.contract.cases import CASES

PROSE, NUMBERS = "It was a fine day. We went out.\n", "a\tb\n1\t2\n3\t4\n"


@pytest.mark.parametrize(
    ("files", "medium"),
    [
        ("a.png a.txt b.txt notes.txt README.md", "images"),
        ("a.png b.png a.wav b.wav", "images"),
        ("a.wav b.WAV cover.jpg a.txt b.txt c.txt", "sound"),
        ("clips/a.mp3 clips/b.mp3 labels.csv events.csv speakers.csv", "sound"),
        ("a.wav b.wav a.npy b.npy", "table"),
        ("a.wav b.wav a.csv b.csv", "table"),
        ("a.csv b.csv c.csv alarm.wav paper.pdf", "table"),
        ("a.tab.txt b.tab.txt README.md", "table"),
        ("a.txt b.txt labels.csv LICENSE.txt", "document"),
        ("a.mp4 b.mov poster.png", "video"),
    ],
)
def test_a_folder_goes_to_the_medium_of_most_of_its_files(tmp_path, files, medium):
    for name in files.split():
        (tmp_path / name).parent.mkdir(exist_ok=True)
        (tmp_path / name).write_text(NUMBERS if ".tab" in name or ".csv" in name else PROSE)
    assert claimant(tmp_path) == medium


def test_the_flag_names_the_medium_in_any_spelling(tmp_path, capsys):
    folder = CASES["sound"].folder(tmp_path / "both", 2)
    (folder / "a.txt").write_text(PROSE)
    assert main(["info", str(folder), "--as", "Documents", "--labels", "none"]) == 0
    assert "document" in capsys.readouterr().out
    assert main(["info", str(folder), "--as", "smell"]) == 2
    assert "Set --as to one of" in capsys.readouterr().err


def test_a_model_finds_its_own_files_among_others_and_names_a_wrong_kind(tmp_path):
    images, sound = CASES["images"], CASES["sound"]
    model = bagstudio.train(
        bagstudio.read(images.folder(tmp_path / "a"), **images.options), folds=0
    )
    folder = sound.folder(tmp_path / "b", 4)
    with pytest.raises(BagstudioError, match=r"is for images, but .* holds recordings"):
        bagstudio.predict(model, folder)
    (tmp_path / "a" / "s0n1.png").rename(folder / "photo.png")
    assert bagstudio.predict(model, folder, labels="none").bag_names == ("photo.png",)


@pytest.mark.parametrize("name", ["sound", "video"])
def test_a_missing_decoder_names_the_extra(name, tmp_path, monkeypatch):
    folder = CASES[name].folder(tmp_path / "data", 2)
    monkeypatch.setitem(sys.modules, "av", None)
    with pytest.raises(BagstudioError, match=r"bagstudio\[media\]"):
        bagstudio.describe(folder)


def test_documents_whose_names_only_resemble_those_of_companions_are_bags(tmp_path):
    bags = ("current events.txt", "licence_17.txt", "readme_2.md")
    for name in (*bags, "README_FIRST.txt", "LICENSE.md", "~$draft.docx"):
        (tmp_path / name).write_text(f"It is {len(name)} days ago. {PROSE}")
    assert bagstudio.read(tmp_path, encoder="basic").bag_names == bags
