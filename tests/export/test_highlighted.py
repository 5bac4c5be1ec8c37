import csv
import re
from html.parser import HTMLParser
from urllib.parse import unquote

import bagstudio
from bagstudio.export.registry import export
from bagstudio.export.results import Results
from bagstudio.workflow.watch import judging, watcher
from tests.media.documents.writing import FAULT, write_notes

TEXT = (
    f"The <script>lid</script> &amp; $box came with a box.\n\n{FAULT} The lid came with a strap 😀."
)


class Page(HTMLParser):
    def __init__(self, path):
        super().__init__()
        self.open, self.tags, self.links, self.text, self.marked = [], set(), [], "", ""
        self.feed(path.read_text(encoding="utf-8"))

    def handle_starttag(self, tag, attributes):
        self.open.append(tag)
        self.tags.add(tag)
        self.links += [value for name, value in attributes if name == "href"]

    def handle_endtag(self, tag):
        self.open.pop()

    def handle_data(self, data):
        self.text += data * ("div" in self.open)
        self.marked += data * ("mark" in self.open)


def test_a_page_is_the_text_as_written_with_its_findings_marked(tmp_path):
    model = bagstudio.train(bagstudio.read(write_notes(tmp_path / "notes"), encoder="basic"))
    (tmp_path / "new").mkdir()
    for name in ("a #1&.txt", "index.txt"):
        (tmp_path / "new" / name).write_text(TEXT, encoding="utf-8")
    data, out = bagstudio.read(tmp_path / "new", encoder="basic"), tmp_path / "out"
    export(Results(data, model.predict(data), model), out, ["html", "csv", "report"])
    links = Page(out / "html" / "index.html").links
    assert len(links) == 2
    for link in links:
        page = Page(out / "html" / unquote(link))
        assert (page.text, page.marked) == (TEXT, FAULT)
        assert "script" not in page.tags
    with (out / "findings.csv").open(encoding="utf-8-sig") as file:
        assert {row["text"] for row in csv.DictReader(file)} == {FAULT}
    assert FAULT in (out / "report.html").read_text(encoding="utf-8")
    assert "script" not in Page(out / "report.html").tags


def test_a_model_of_background_texts_alone_says_what_it_cannot_do(tmp_path):
    data = bagstudio.read(write_notes(tmp_path / "notes"), encoder="basic")
    good = data[data.labels.codes == data.classes.index("ok")]
    model, words = bagstudio.train(good), "in free text it is no better than chance"
    new = bagstudio.read_for(model, tmp_path / "notes")
    bagstudio.save_predictions(model, new, tmp_path / "out", ["html", "report"])
    pages = (tmp_path / "out" / name for name in ("html/index.html", "report.html"))
    said = model.describe(), " ".join(new.notes), " ".join(bagstudio.cross_validate(good).notes)
    assert all(words in text for text in (*said, *(p.read_text("utf-8") for p in pages)))
    assert words not in bagstudio.train(data).describe()


def test_a_watcher_writes_a_page_for_each_document_and_no_index(tmp_path, monkeypatch):
    monkeypatch.setattr(judging, "TABLE_SETTLE_SECONDS", 0.01)
    monkeypatch.setattr(watcher, "PATIENCE_SECONDS", 0.01)
    model = bagstudio.train(bagstudio.read(write_notes(tmp_path / "notes"), encoder="basic"))
    (tmp_path / "new").mkdir()
    for name in ("a.txt", "b.txt"):
        (tmp_path / "new" / name).write_text(TEXT, encoding="utf-8")
    list(bagstudio.watch(model, tmp_path / "new", tmp_path / "out", ["html"], once=True))
    assert sorted(p.name for p in (tmp_path / "out/html").iterdir()) == ["a.txt.html", "b.txt.html"]


def test_under_a_number_each_sentence_is_tinted_by_its_value(tmp_path):
    labels = write_notes(tmp_path / "notes") / "labels.csv"
    labels.write_text(labels.read_text().replace(",fault", ",4.5").replace(",ok", ",1"))
    data = bagstudio.read(labels.parent, encoder="basic", label_kind="number")
    model = bagstudio.train(data, aggregate="sum", folds=0)
    export(Results(data, model.predict(data), model), tmp_path / "out", ["html", "report"])
    report = (tmp_path / "out/report.html").read_text("utf-8")
    assert "<th>Where</th>" in report and f"<td>{FAULT}</td>" in report
    page = tmp_path / "out/html/note1.txt.html"
    assert Page(page).text == (labels.parent / "note1.txt").read_text()
    tints = re.findall(r"background:#\w{6}(\w\w)[^>]*>([^<]*)</mark>", page.read_text("utf-8"))
    assert len(tints) == 6 and max(tints)[1] == FAULT
