"""From shared counts to one fold's matrix. Columns and IDF come from the fold's training rows alone."""

from dataclasses import dataclass
from typing import Any

import numpy as np
from numpy.typing import NDArray
from scipy import sparse

from sentilab.config.features import VectorizerConfig
from sentilab.errors import SentilabError
from sentilab.features.vocabulary import Integers, Vocabulary

Floats = NDArray[np.float64]


@dataclass(frozen=True)
class Selection:
    """What a view learned from its training rows."""

    columns: Integers
    idf: Floats | None


def select(counts: sparse.csr_array, vocabulary: Vocabulary, config: VectorizerConfig) -> Selection:
    """Choose as scikit-learn's vectorizers do, except that ties at `max_features` go to the earlier token."""
    n_texts = counts.shape[0]
    texts = np.bincount(counts.indices, minlength=counts.shape[1])
    least, most = (limit if isinstance(limit, int) else limit * n_texts for limit in (config.min_df, config.max_df))
    columns = np.flatnonzero((texts >= max(least, 1)) & (texts <= most))
    if not len(columns):
        raise SentilabError(_why_empty(config, n_texts, too_common=bool((texts >= max(least, 1)).any())))
    if config.max_features and len(columns) > config.max_features:
        totals = (texts if config.weighting == "binary" else counts.sum(axis=0))[columns]
        cut = np.partition(totals, -config.max_features)[-config.max_features]
        above, tied = columns[totals > cut], columns[totals == cut]
        names = vocabulary.names(tied)
        first = sorted(range(len(tied)), key=names.__getitem__)[: config.max_features - len(above)]
        columns = np.sort(np.concatenate([above, tied[first]]))
    idf = inverse_frequency(texts[columns], n_texts) if config.weighting == "tfidf" else None
    return Selection(columns, idf)


def inverse_frequency(texts: NDArray[Any], n_texts: int) -> Floats:
    """scikit-learn's smoothed IDF."""
    return np.asarray(np.log((n_texts + 1) / (texts + 1)) + 1)


def weigh(counts: sparse.csr_array, config: VectorizerConfig, idf: Floats | None) -> sparse.csr_array:
    values = np.ones(counts.nnz) if config.weighting == "binary" else counts.data.astype(np.float64)
    if idf is not None:
        if config.sublinear_tf:
            np.log(values, out=values)
            values += 1
        values *= idf[counts.indices]
        scale_to_unit_rows(values, counts.indptr)
    return with_values(counts, values)


def with_values(matrix: sparse.csr_array, values: Floats) -> sparse.csr_array:
    """The same pattern of entries, not copied, with other values."""
    return sparse.csr_array((values, matrix.indices, matrix.indptr), shape=matrix.shape)


def scale_to_unit_rows(values: Floats, pointers: Integers) -> None:
    lengths = pointers[1:] - pointers[:-1]
    filled = lengths > 0
    norms = np.sqrt(np.add.reduceat(values * values, pointers[:-1][filled]))
    norms[norms == 0] = 1
    values /= norms.repeat(lengths[filled])


def _why_empty(config: VectorizerConfig, n_texts: int, too_common: bool) -> str:
    if too_common:
        return (
            f"vectorizer.max_df={config.max_df} leaves no token in the {n_texts:,} training texts. "
            "Raise it: vectorizer.max_df=1.0 keeps all (a whole number counts texts)."
        )
    if config.min_df * (1 if isinstance(config.min_df, int) else n_texts) > 1:
        return (
            f"vectorizer.min_df={config.min_df} leaves no token in the {n_texts:,} training texts. "
            "Lower it: vectorizer.min_df=1 keeps all (a decimal is a share of the texts)."
        )
    return (
        f"Every training text is too short for vectorizer.ngram_range={list(config.ngram_range)}. Start the range at 1."
    )
