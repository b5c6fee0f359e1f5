"""A view of the texts: counted once over a corpus, fitted on any of its rows, then applied to new texts."""

from collections.abc import Iterable
from dataclasses import dataclass

import pyarrow as pa
from scipy import sparse

from sentilab.config.features import View
from sentilab.errors import SentilabError
from sentilab.features.counting import Counts, count_all, count_known
from sentilab.features.sequences import Sequences
from sentilab.features.tokenizer import Texts, Tokenizer
from sentilab.features.vocabulary import Vocabulary
from sentilab.features.weighting import Floats, Selection, weigh


def count_view(sequences: Sequences, view: View, threads: int = 1) -> Counts:
    if not len(sequences.ids):
        raise SentilabError(_why_no_tokens(view))
    min_df = view.vectorizer.min_df
    joiner = "" if view.tokenizer.characters else " "
    return count_all(sequences, view.vectorizer.ngram_range, min_df if isinstance(min_df, int) else 1, joiner, threads)


def apply_selection(counts: sparse.csr_array, selection: Selection, view: View) -> sparse.csr_array:
    return weigh(keep_columns(counts, selection), view.vectorizer, selection.idf)


def keep_columns(counts: sparse.csr_array, selection: Selection) -> sparse.csr_array:
    return counts[:, selection.columns] if len(selection.columns) < counts.shape[1] else counts


@dataclass(frozen=True)
class FittedView:
    view: View
    tokenizer: Tokenizer
    vocabulary: Vocabulary
    idf: Floats | None

    @classmethod
    def of(cls, view: View, counts: Counts, selection: Selection) -> "FittedView":
        return cls(
            view, Tokenizer(view.tokenizer), counts.vocabulary.select(selection.columns).compact(), selection.idf
        )

    def transform(self, texts: Texts) -> sparse.csr_array:
        config = self.view.vectorizer
        return weigh(count_known(self.tokenizer(texts), self.vocabulary, config.ngram_range), config, self.idf)


def as_texts(texts: Iterable[str | None]) -> Texts:
    """Texts from a list, an array, a Series or a one-column table. A missing text is an empty one."""
    shape: tuple[int, ...] = getattr(texts, "shape", ())
    if len(shape) == 2:
        if shape[1] != 1:
            raise SentilabError(f"Expected one column of texts, but the table has {shape[1]}. Pass the text column.")
        texts = getattr(texts, "iloc", texts)[:, 0]  # type: ignore[index]
    if isinstance(texts, str):
        texts = [texts]
    try:
        array = texts if isinstance(texts, pa.Array | pa.ChunkedArray) else pa.array(texts, from_pandas=True)
        array = array.cast(pa.large_string())
    except (pa.ArrowException, UnicodeError) as error:
        raise SentilabError(f"Every text must be a string of valid Unicode: {error}") from error
    return array.fill_null("") if array.null_count else array


def _why_no_tokens(view: View) -> str:
    tokenizer = view.tokenizer
    removing = {
        "stop_words": tokenizer.stop_words,
        "drop": tokenizer.drop,
        "keep_punctuation": not tokenizer.keep_punctuation,
        "strip_html": tokenizer.strip_html,
    }
    options = " or ".join(f"tokenizer.{option}" for option, is_on in removing.items() if is_on)
    return "The tokenizer leaves no token in any text. " + (f"Change {options}." if options else "Check dataset.text.")
