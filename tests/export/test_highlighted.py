import csv
from html.parser import HTMLParser
from urllib.parse import unquote

import bagstudio
from bagstudio.export.registry import export
from bagstudio.export.results import Results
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
