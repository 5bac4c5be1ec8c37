import docx
import polars as pl
import pytest

import bagstudio
from bagstudio.core.errors import InputError
from bagstudio.formats.claims import claimant
from bagstudio.formats.readers.documents import files
from bagstudio.formats.readers.documents.files import text_of
from bagstudio.media.lookup import medium_of
from bagstudio.model.duplicates import keep_duplicates_together
from tests.media.documents.writing import FAULT, notes, write_notes, write_pdf

TEXT = "Très bien 😀, déjà reçu.\nLe câble est cassé.\n"


def read(path, **options):
    return bagstudio.read(path, encoder="basic", **options)


@pytest.mark.parametrize("encoding", ["utf-8", "utf-8-sig", "utf-16"])
@pytest.mark.parametrize("line_end", ["\n", "\r\n", "\r"])
def test_offsets_do_not_depend_on_how_a_file_is_saved(tmp_path, encoding, line_end):
    (tmp_path / "a.txt").write_bytes(TEXT.replace("\n", line_end).encode(encoding))
    places = medium_of(read(tmp_path)).places()
    assert (places["start"].tolist(), places["end"].tolist()) == ([0, 24], [23, 43])
    assert places["text"].tolist() == TEXT.splitlines()


def test_word_files_give_their_tables_and_tracked_insertions(tmp_path):
    document = docx.Document()
    paragraph = document.add_paragraph("The rent is ")
    for tag, words in (("del", "low."), ("ins", "high.")):
        change = docx.oxml.OxmlElement(f"w:{tag}")
        change.append(paragraph.add_run(words)._r)
        paragraph._p.append(change)
    for cell, words in zip(document.add_table(2, 2)._cells, "abcd", strict=True):
        cell.text = words
    document.add_paragraph("Signed.")
    document.save(tmp_path / "a.docx")
    assert text_of(tmp_path / "a.docx") == "The rent is high.\n\na\tb\nc\td\n\nSigned."


@pytest.mark.parametrize("password", [None, ""])
def test_a_pdf_gives_sentences_with_their_pages(tmp_path, password):
    pages = [["It came late. The lid", "was bent."], [], ["We sent it back."]]
    write_pdf(tmp_path / "a.pdf", pages, password)
    data = read(tmp_path / "a.pdf")
    places = medium_of(data).places()
    assert places["text"].tolist() == ["It came late.", "The lid\nwas bent.", "We sent it back."]
    assert places["page"].tolist() == [1, 1, 3]
    assert "No text was found on 1 page" in str(data.notes)


def test_unusable_files_are_named_and_the_others_go_on(tmp_path):
    write_notes(tmp_path, 4)
    write_pdf(tmp_path / "scan.pdf", [[]])
    write_pdf(tmp_path / "locked.pdf", [["Secret."]], "word")
    for name, content in {
        "cut.pdf": b"%PDF-1.4 x",
        "cut.docx": b"PK\3\4",
        "locked.docx": b"\xd0\xcf\x11\xe0" * 9,
        "empty.txt": b"",
        "blank.md": b" \n---\n",
    }.items():
        (tmp_path / name).write_bytes(content)
    data = read(tmp_path)
    assert len(data) == 4
    said = " ".join(map(str, data.notes))
    for words in (
        "scan.pdf: it holds no text, as in a scan",
        "locked.pdf: it has a password",
        "locked.docx: it has a password",
        "cut.docx, cut.pdf: it is damaged",
        "empty.txt: it is empty",
        "blank.md: it holds no text",
    ):
        assert words in said


def test_a_document_past_the_limit_is_refused(tmp_path, monkeypatch):
    monkeypatch.setattr(files, "MAX_CHARACTERS", 10)
    (tmp_path / "a.txt").write_text(FAULT)
    with pytest.raises(InputError, match="limit of 10 characters"):
        read(tmp_path)


@pytest.mark.parametrize(
    ("content", "medium"),
    [
        ("Great, thanks", "document"),
        ("Hello, Ann.\nIt broke, sadly.\nRegards, Bo\n", "document"),
        ("hi there\nmy order is very late\ncan you help me please", "document"),
        ("这个产品很好。\n我很喜欢。", "document"),
        ("1 2 3\n4 5 6\n", "table"),
        ("0.5", "table"),
        ("x\n1\n2\n", "table"),
        ("colour size\nred big\nblue small\n", "table"),
        ("colour, size\nred, very big\nblue, small\n", "table"),
        ("text\tlabel\nIt broke at once.\tbad\nIt is fine, I think.\tgood\n", "table"),
        ('text,label\n"It broke, and at once.",bad\nIt is fine as it is.,good\n', "table"),
    ],
)
def test_text_files_are_documents_only_if_they_hold_prose(tmp_path, content, medium):
    for name in "ab":
        (tmp_path / f"{name}.txt").write_text(content, encoding="utf-8")
    assert claimant(tmp_path) == claimant(tmp_path / "a.txt") == medium


def test_papers_beside_a_table_leave_it_a_table(tmp_path):
    (tmp_path / "data.csv").write_text("bag,x\n1,2\n")
    for name in ("paper", "supplement"):
        write_pdf(tmp_path / f"{name}.pdf", [["On bags."]])
    assert claimant(tmp_path) == "table"


@pytest.fixture
def frame():
    texts, labels = zip(*notes(), strict=True)
    names = [f"n{number}" for number in range(len(texts))]
    return pl.DataFrame({"id": names, "remark": texts, "label": labels, "shop": [*"abcd"] * 5})


def test_a_table_is_documents_only_on_request(tmp_path, frame):
    frame.write_csv(tmp_path / "a.csv")
    assert bagstudio.read(tmp_path / "a.csv").medium == "table"
    for source in (tmp_path / "a.csv", frame):
        data = read(source, as_="document", group="shop")
        assert data.bag_names == tuple(frame["id"])
        assert [one.text for one in data.sources] == frame["remark"].to_list()
        assert (data.bags.sizes == 6).all()
        assert (data.classes, data.group_names) == (("fault", "ok"), (*"abcd",))


def test_rows_can_share_a_bag_and_rows_without_text_are_skipped(tmp_path):
    (tmp_path / "a.csv").write_text("bag,text,label\nx,One. Two.,a\ny,,b\nz,Three.,b\nx,Four.,a\n")
    data = read(tmp_path / "a.csv", as_="document")
    assert (data.bag_names, data.bags.sizes.tolist()) == (("x", "z"), [3, 1])
    assert medium_of(data).passages().tolist() == ["One.", "Two.", "Four.", "Three."]
    assert "Skipped 1 row without text, first row 3." in data.notes


def test_a_model_finds_the_passage_in_a_new_file(tmp_path):
    model = bagstudio.train(read(write_notes(tmp_path / "notes")))
    text = f"The lid came with a box. {FAULT} The strap came with a manual."
    (tmp_path / "new.txt").write_text(text)
    found = bagstudio.predict(model, tmp_path / "new.txt").finding_frame(library="polars")
    found = found.to_dicts()
    assert [(row["class"], row["text"]) for row in found] == [("fault", FAULT)]
    assert text[found[0]["start"] : found[0]["end"]] == FAULT


def test_copies_stay_in_one_fold_whatever_their_format_and_last_edit(tmp_path):
    text = (write_notes(tmp_path) / "note1.txt").read_text()
    write_pdf(tmp_path / "copy.pdf", [[text]])
    (tmp_path / "edited.md").write_text(f"{text.upper()} Sent from home.")
    with (tmp_path / "labels.csv").open("a") as file:
        file.write("\ncopy.pdf,fault\nedited.md,fault")
    data = keep_duplicates_together(read(tmp_path))
    groups = dict(zip(data.bag_names, data.bags.fold_groups, strict=True))
    assert groups["note1.txt"] == groups["copy.pdf"] == groups["edited.md"]
    assert len(set(groups.values())) == 20


def test_another_language_is_pointed_out(tmp_path):
    text = "Das Gerät kam sehr spät an, und wir würden es nicht noch einmal kaufen. " * 4
    (tmp_path / "a.txt").write_text(text, encoding="utf-8")
    assert "English" in str(bagstudio.formats.read(tmp_path).notes)


@pytest.mark.parametrize(
    ("first", "cells", "names"),
    [("Ticket", "ab", ("a", "b")), ("document", "aa", ("a",)), ("shop", "aa", ("1", "2"))],
)
def test_rows_are_named_by_the_column_that_tells_them_apart(tmp_path, first, cells, names):
    (tmp_path / "a.csv").write_text(f"{first},text\n{cells[0]},One.\n{cells[1]},Two.\n")
    assert read(tmp_path / "a.csv", as_="document").bag_names == names


def test_background_documents_alone_find_an_unusual_sentence(tmp_path):
    data = read(write_notes(tmp_path, 40))
    found = bagstudio.train(data[::2]).predict(data[1::2]).finding_frame(library="polars")
    assert sum(FAULT in text for text in found["text"]) >= 15
