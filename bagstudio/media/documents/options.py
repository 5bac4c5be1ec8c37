"""The options that cut and encode documents."""

from dataclasses import dataclass

from bagstudio.core.options import EncoderOptions, option

ENGLISH, MULTILINGUAL = "all-MiniLM-L6-v2", "paraphrase-multilingual-MiniLM-L12-v2"
#: TF-IDF, which the model fits to its training text, as it does for a table's text columns.
BASIC = "basic"


@dataclass(frozen=True, kw_only=True)
class DocumentOptions(EncoderOptions):
    """How documents are cut and encoded.

    None means the usual choice.
    """

    passages: str | None = option(
        None, "The instances of a document: sentences (the default) or paragraphs.", "UNIT"
    )
