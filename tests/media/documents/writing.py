"""Documents for tests to read."""

import numpy as np
import pypdf
from pypdf.generic import DecodedStreamObject, DictionaryObject, NameObject

USUAL = ("lid", "box", "cable", "screen", "handle", "switch", "manual", "strap")
FAULT = "The battery caught fire overnight."


def write_pdf(path, pages, password=None):
    """A PDF file with these lines on each page."""
    writer = pypdf.PdfWriter()
    facts = {"/Type": "/Font", "/Subtype": "/Type1", "/BaseFont": "/Helvetica"}
    font = DictionaryObject({NameObject(key): NameObject(name) for key, name in facts.items()})
    for lines in pages:
        page, content = writer.add_blank_page(595, 842), DecodedStreamObject()
        fonts = DictionaryObject({NameObject("/F"): font})
        page[NameObject("/Resources")] = DictionaryObject({NameObject("/Font"): fonts})
        shown = " ".join(f"({line}) Tj 0 -14 Td" for line in lines)
        content.set_data(f"BT /F 11 Tf 50 800 Td {shown} ET".encode())
        page.replace_contents(content)
    if password is not None:
        writer.encrypt(password, "owner", algorithm="AES-128")
    writer.write(path)


def notes(count=20):
    """Texts and their labels. Every second one has the sentence ``FAULT`` among the usual."""
    random = np.random.default_rng(0)
    for number in range(count):
        pairs = random.choice(USUAL, (6, 2))
        sentences = [f"The {one} came with a {other}." for one, other in pairs]
        if number % 2:
            sentences[random.integers(6)] = FAULT
        yield " ".join(sentences), "fault" if number % 2 else "ok"


def write_notes(folder, count=20):
    folder.mkdir(exist_ok=True)
    rows = ["document,label"]
    for number, (text, label) in enumerate(notes(count)):
        (folder / f"note{number}.txt").write_text(text)
        rows.append(f"note{number}.txt,{label}")
    (folder / "labels.csv").write_text("\n".join(rows))
    return folder
