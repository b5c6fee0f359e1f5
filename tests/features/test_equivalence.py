"""Shared counting must give what scikit-learn gives when it sees one fold's training texts alone."""

import html
import re
import unicodedata
from itertools import product

import numpy as np
import pytest
from nltk.stem import LancasterStemmer, PorterStemmer, SnowballStemmer
from sklearn.feature_extraction.text import CountVectorizer, TfidfTransformer

from sentilab.config.features import TokenizerConfig, VectorizerConfig
from sentilab.config.views import NgramView
from sentilab.errors import SentilabError
from sentilab.features import counting, sequences, splitters, tokenizer
from sentilab.features.base import as_texts
from sentilab.features.lexicon import NEGATORS
from sentilab.features.ngrams import FittedNgrams, apply_selection, count_view
from sentilab.features.tokenizer import Tokenizer
from sentilab.features.weighting import select

PIECES = [
    *("good", "Good", "bad", "not", "never", "don't", "DON’T", "the", "a", "it's", "film", "films", "running"),
    *("café", "cafe\u0301", "ΟΔΟΣ", "İstanbul", "straße", "शानदार", "很好", "อร่อย", "👍🏽", "7/10", ":-)", "#tag"),
    *(".", "!", ",", "good.", "(bad)", "<br />", "<b>", "&amp;", "x<y", "\x00", "a\x1fb", "\u0301"),
]
GAPS = [" "] * 8 + ["", "  ", "\t", "\n", "\r\n", "\u00a0", "\u2003", "\u3000", "\x85", "\u200b"]
SPLITTERS = ["word", "punct", "whitespace", "treebank", "tweet", "char"]
TOKENIZER_OPTIONS = {
    "lowercase": [False],
    "strip_accents": [True],
    "strip_html": [True],
    "keep_punctuation": [False],
    "stop_words": [("the", "a", "it's")],
    "drop": [("film", "Café")],
    "stem": ["porter", "snowball", "lancaster"],
    "mark_negation": [True],
    "last_words": [4],
}
VECTORIZER_OPTIONS = {
    "weighting": ["count", "binary", "tfidf"],
    "ngram_range": [(1, 1), (1, 2), (2, 2), (1, 3), (2, 4)],
    "min_df": [1, 2, 0.05],
    "max_df": [1.0, 0.4, 12],
    "max_features": [None, 7, 40],
    "sublinear_tf": [False, True],
}
STEMMERS = {"porter": PorterStemmer(), "snowball": SnowballStemmer("english"), "lancaster": LancasterStemmer()}


def random_texts(random, count=60):
    def text():
        length = random.integers(0, 14)
        return "".join(
            PIECES[p] + GAPS[g]
            for p, g in zip(
                random.integers(len(PIECES), size=length), random.integers(len(GAPS), size=length), strict=True
            )
        )

    return [text() for _ in range(count - 3)] + ["", " \u00a0", "good"]


def plain_tokens(text, config):
    """The tokenizer's documented steps, one text and one token at a time."""
    split = getattr(splitters, config.target.rpartition(".")[2])

    def unaccent(word):
        letters = (c for c in unicodedata.normalize("NFD", word) if not "\u0300" <= c <= "\u036f")
        return unicodedata.normalize("NFC", "".join(letters)) if config.strip_accents else word

    def key(word):
        return word.lower().replace("’", "'")

    def listed(words):
        pieces = {piece for word in words or () for piece in split(word) if not tokenizer.is_punctuation(piece)}
        return {key(unaccent(word)) for word in {*(words or ()), *pieces}}

    if config.strip_html:
        text = re.sub(r"&#?\w+;", lambda match: html.unescape(match[0]), re.sub("<br />|<b>|<y\\s[^<>]*>", " ", text))
    tokens, negated, previous = [], False, None
    for raw in split(text.replace("İ", "i").lower() if config.lowercase else text):
        closes = raw[-1] in ".,:;!?"
        suffix = "_NEG" if config.mark_negation and negated and not (closes and tokenizer.is_punctuation(raw)) else ""
        negates = key(raw) in NEGATORS or key(raw).endswith("n't") or (key(raw), previous) == ("t", "'")
        negated, previous = not closes and (negated or negates), key(raw)
        token = unaccent(raw)
        if key(token) in listed(config.stop_words) | listed(config.drop):
            continue
        if not config.keep_punctuation and tokenizer.is_punctuation(token):
            continue
        if config.stem:
            stem = STEMMERS[config.stem].stem(token)
            token = token[: len(stem)] if token.lower().startswith(stem) else stem
        if token and key(token) not in listed(config.drop):
            tokens.append(token + suffix)
    return tokens[-config.last_words :] if config.last_words else tokens


def stock_matrices(view, fit, held):
    options, config = view.vectorizer, view.tokenizer
    if config.characters:

        def padded(text):
            words = plain_tokens(text, config)
            return f" {' '.join(words)} " if words else ""

        reading = {"analyzer": "char", "preprocessor": padded}
    else:
        reading = {"tokenizer": lambda text: plain_tokens(text, config), "token_pattern": None, "lowercase": False}
    limits = {key: getattr(options, key) for key in ("ngram_range", "min_df", "max_df")}
    vectorizer = CountVectorizer(**reading, **limits, binary=options.weighting == "binary")
    counts, names = vectorizer.fit_transform(fit), vectorizer.get_feature_names_out()
    # scikit-learn's own cut breaks ties by the processor's whim; its names are sorted, so a stable sort is by token.
    kept = np.sort(np.argsort(-np.ravel(counts.sum(axis=0)), kind="stable")[: options.max_features])
    matrices = [counts[:, kept], vectorizer.transform(held)[:, kept]]
    if options.weighting == "tfidf":
        weighting = TfidfTransformer(sublinear_tf=options.sublinear_tf).fit(matrices[0])
        matrices = [weighting.transform(matrix) for matrix in matrices]
    return list(names[kept]), *(matrix.toarray() for matrix in matrices)


def check(random, splitter, tokenizer_options):
    target = f"sentilab.features.splitters.{'whitespace' if splitter == 'char' else splitter}"
    view = NgramView(
        tokenizer=TokenizerConfig(target=target, characters=splitter == "char", **tokenizer_options),
        vectorizer=VectorizerConfig(
            **{key: values[random.integers(len(values))] for key, values in VECTORIZER_OPTIONS.items()}
        ),
    )
    texts = random_texts(random)
    counts = count_view(Tokenizer(view.tokenizer)(as_texts(texts)), view, threads=2)
    compared = 0
    for held in np.array_split(random.permutation(len(texts)), 2):
        fit = np.setdiff1d(np.arange(len(texts)), held)
        try:
            names, stock_fit, stock_held = stock_matrices(view, [texts[r] for r in fit], [texts[r] for r in held])
        except ValueError:
            with pytest.raises(SentilabError):
                select(counts.matrix[fit], counts.vocabulary, view.vectorizer)
            continue
        selection = select(counts.matrix[fit], counts.vocabulary, view.vectorizer)
        fitted = FittedNgrams.of(view, counts, selection)
        ours = fitted.vocabulary.names()
        assert sorted(ours) == names, view
        order = [ours.index(name) for name in names]
        np.testing.assert_allclose(apply_selection(counts.matrix[fit], selection, view).toarray()[:, order], stock_fit)
        np.testing.assert_allclose(
            apply_selection(counts.matrix[held], selection, view).toarray()[:, order], stock_held
        )
        np.testing.assert_allclose(fitted.transform(as_texts([texts[r] for r in held])).toarray()[:, order], stock_held)
        compared += 1
    return compared


@pytest.mark.parametrize(("splitter", "option"), list(product(SPLITTERS, TOKENIZER_OPTIONS)))
def test_each_option_alone(splitter, option):
    random = np.random.default_rng([SPLITTERS.index(splitter), len(option)])
    assert sum(check(random, splitter, {option: value}) for value in TOKENIZER_OPTIONS[option] * 3)


@pytest.mark.parametrize("seed", range(12))
def test_options_together_across_many_blocks(seed, monkeypatch):
    monkeypatch.setattr(sequences, "BLOCK_TOKENS", 23)
    monkeypatch.setattr(tokenizer, "_BYTES_A_BLOCK", 200)
    random = np.random.default_rng(seed)
    options = {key: values[0] for key, values in TOKENIZER_OPTIONS.items() if random.random() < 0.4}
    assert sum(check(random, SPLITTERS[seed % len(SPLITTERS)], options) for _ in range(4))


def test_keys_too_wide_to_pack_are_still_counted(monkeypatch):
    monkeypatch.setattr(counting, "_SORT_BITS", 8)
    random = np.random.default_rng(0)
    assert sum(check(random, "punct", {}) for _ in range(6))
