import textwrap

import numpy as np
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from bagstudio.media.documents.passages import LONGEST, cut, has_words, running

STORY = [
    "The tenant shall pay the rent on the first day of each month, without any deduction.",
    "Dr. Lee of Acme Ltd. inspects the building twice a year and reports to the Board.",
    "Either party may end this agreement with a notice of 3.5 months.",
]


def passages(text, unit="sentences"):
    return [text[start:end] for start, end in cut(text, unit)]


@pytest.mark.parametrize(
    "sentences",
    [
        ["Fine 😀 so far.", "Really?", "Yes!"],
        ["Dr. Lee paid 3.5 euros, e.g. for tea.", "it was cold."],
        ["1. Open the lid.", "Close it."],
        ["यह एक है।", "यह दो है।"],
    ],
)
def test_offsets_give_each_sentence(sentences):
    assert passages("  " + " ".join(sentences) + "\n") == sentences


def test_sentences_need_no_spaces_between_them():
    assert passages("这是第一句。这是第二句！") == ["这是第一句。", "这是第二句！"]


@pytest.mark.parametrize("width", [30, 50, 72])
def test_wrapped_lines_give_the_same_passages(width):
    text = "\n\n".join(textwrap.fill(" ".join(STORY), width) for _ in range(2))
    if width >= 50:
        assert list(map(running, passages(text))) == STORY * 2
        assert list(map(running, passages(text, "paragraphs"))) == [" ".join(STORY)] * 2
    assert running(passages(text)[0]) == STORY[0]


def test_headings_items_and_lines_of_a_chat_stand_alone():
    lines = ["# Terms", "the rent is due.", "- no pets", "- no smoking", "Fee\t30 euros"]
    assert passages("\n".join(lines) + "\n\n-----\n") == lines
    chat = ["hi there", "my order is late", "can you help"]
    assert passages("\n".join(chat)) == chat


def test_a_long_line_runs_on_into_a_name():
    sentence = "The keys of the flat and of the cellar are to be handed over to\nAcme in May."
    assert passages(f"Keys\n{sentence}\nSigned.") == ["Keys", sentence, "Signed."]


def test_a_line_is_a_paragraph_where_lines_are_not_wrapped():
    lines = [" ".join(STORY), STORY[0], " ".join(STORY[1:])]
    assert passages("\n".join(lines), "paragraphs") == lines


def test_a_stray_quote_swallows_no_long_run_of_sentences():
    sentences = ['The 5" screen is dim.', *STORY, *STORY, 'The 6" one is better.']
    assert passages(" ".join(sentences)) == sentences


def test_text_without_punctuation_is_cut_between_words():
    text = " ".join(f"word{number}" for number in range(1000))
    parts = passages(text)
    assert " ".join(parts) == text
    assert max(map(len, parts)) <= LONGEST["sentences"]


def test_a_word_split_by_a_line_is_whole_for_the_encoder():
    assert running("an agree-\nment on  COVID-\n19") == "an agreement on COVID- 19"


@settings(max_examples=150, derandomize=True, deadline=None)
@given(
    st.lists(st.sampled_from([*'aZ9 .!?"()\n\t\f-#😀。é\u2028\xa0', "Word ", "\n\n", "x" * 350])),
    st.sampled_from(list(LONGEST)),
)
def test_passages_are_in_order_and_leave_out_no_letter(pieces, unit):
    text = "".join(pieces)
    spans = cut(text, unit)
    assert bool(len(spans)) == has_words(text)
    assert (np.diff(spans.ravel()) >= 0).all()
    found = passages(text, unit)
    assert all(part == part.strip() != "" for part in found)
    assert [c for c in "".join(found) if c.isalnum()] == [c for c in text if c.isalnum()]
