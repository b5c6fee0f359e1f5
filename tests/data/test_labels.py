"""Spellings, thresholds, maps, and the options that choose rows."""

from collections import Counter

import pandas as pd
import pytest
from data.reading_kit import counts, load, pairs, refusal
from pydantic import ValidationError

from sentilab.config.dataset import DatasetConfig
from sentilab.data.loading import canonical_label

STARS = [1, 2, 3, 4, 5, 5]


def labelled(labels, **columns) -> pd.DataFrame:
    return pd.DataFrame({"text": [f"Text {number}" for number in range(len(labels))], "label": labels, **columns})


@pytest.mark.parametrize(
    "spellings",
    [
        [5, 5.0, "5", " 5.00 ", "+5", "5e0", "５", "5,0"],
        ["0", "-0.0"],
        ["Très bon", "TRE\u0300S\xa0 BON", "très bon."],
        [True, "TRUE", "true"],
        ["İYİ", "iyi"],
    ],
)
def test_spellings_of_one_label(spellings):
    assert len({canonical_label(spelling) for spelling in spellings}) == 1


def test_different_labels_stay_apart():
    labels = ["1", "-1", "10", "100", "1,000", "0.1", "C", "C++", "+", "-", "9007199254740993", "9007199254740992"]
    assert len({canonical_label(label) for label in labels}) == len(labels)


def test_classes_come_in_natural_order_under_their_commonest_spelling():
    corpus = load(frame=labelled(["b10", "B2", "b2", "B2", "10.0", "9", "-1", "a"]))
    assert corpus.classes == ("-1", "9", "10", "a", "B2", "b10")
    assert corpus.reading["spellings merged"] == "'b2'"


def test_none_is_a_class_among_words_and_a_gap_among_numbers():
    assert load(frame=labelled(["none", "abuse", "NaN"])).classes == ("abuse", "none")
    assert load(frame=labelled(["none", "0", "1", "n/a", "#N/A"])).dropped == {"no label": 3}


@pytest.mark.parametrize(
    ("options", "expected", "dropped"),
    [
        (
            {"negative_below": 3, "positive_above": 3},
            {"negative": 2, "positive": 3},
            {"score between the thresholds": 1},
        ),
        ({"positive_above": 3}, {"negative": 3, "positive": 3}, {}),
        ({"negative_below": 3}, {"negative": 2, "positive": 4}, {}),
        ({"positive_above": 3, "label_map": {"positive": "yes"}}, {"negative": 3, "yes": 3}, {}),
        (
            {"negative_below": 3, "positive_above": 3, "label_map": {3: "so"}},
            {"negative": 2, "so": 1, "positive": 3},
            {},
        ),
        ({"label_map": {1: "low", 2.0: "Low", 3: None}}, {"low": 2, "4": 1, "5": 2}, {"class left out": 1}),
        ({"label_map": ["1:0", "2:0", "3:null", "4:1", "5:1"]}, {"0": 2, "1": 3}, {"class left out": 1}),
        ({"exclude": [2, "3.0", 4]}, {"1": 1, "5": 2}, {"class left out": 3}),
        ({"label_map": ["2:mid", "3:mid", "4:mid"], "exclude": "mid"}, {"1": 1, "5": 2}, {"class left out": 3}),
    ],
)
def test_scores_become_classes(options, expected, dropped):
    corpus = load(frame=labelled(STARS), **options)
    assert (counts(corpus), corpus.dropped) == (expected, dropped)


@pytest.mark.parametrize(
    ("labels", "options", "cause"),
    [
        ([*STARS, "tbd"], {"positive_above": 3}, "dataset.exclude=[tbd]"),
        (STARS, {"negative_below": 50, "positive_above": 85}, "run from 1 to 5"),
        (STARS, {"exclude": ["neutral"]}, "dataset.exclude names 'neutral'"),
        (STARS, {"label_map": {"one": "bad"}}, "names none of the labels"),
        (STARS, {"exclude": [1, 2, 3, 4]}, "class left out: 4"),
        (STARS, {"max_length": 2}, "longer than 2 characters: 6"),
        ([number / 7 for number in range(50)], {}, "dataset.negative_below"),
    ],
)
def test_label_options_that_cannot_work_say_why(labels, options, cause):
    assert cause in refusal(frame=labelled(labels), **options)


def test_length_is_counted_in_characters_and_empty_texts_can_stay():
    frame = pd.DataFrame({"text": ["ééé", "abcd", " abc\xa0", None], "label": [0, 0, 1, 1]})
    corpus = load(frame=frame, max_length=3, keep_empty=True)
    assert pairs(corpus) == [("ééé", "0"), ("abc", "1"), ("", "1")]


def test_balancing_is_seeded_and_keeps_the_order():
    frame = labelled(["a"] * 80 + ["b"] * 20)
    first, again, other = (load(frame=frame, balance=True, seed=seed) for seed in (1, 1, 2))
    assert (counts(first), first.dropped) == ({"a": 20, "b": 20}, {"balancing": 60})
    assert first.content_hash == again.content_hash != other.content_hash
    assert first.texts.to_pylist() == [f"Text {row}" for row in sorted(first.source_rows)]


def test_each_part_is_balanced_on_its_own():
    corpus = load(frame=labelled(list("aaaabbbaab"), part=["train"] * 7 + ["test"] * 3), split="part", balance=True)
    assert sorted(Counter(zip(corpus.parts, corpus.labels, strict=True)).values()) == [1, 1, 3, 3]


@pytest.mark.parametrize(
    ("sample", "expected"),
    [(0.1, {"a": 7, "b": 2, "c": 1}), (50, {"a": 39, "b": 10, "c": 1}), (999, {"a": 79, "b": 20, "c": 1})],
)
def test_a_sample_keeps_proportions_and_every_class(sample, expected):
    assert counts(load(frame=labelled(["a"] * 79 + ["b"] * 20 + ["c"]), sample=sample)) == expected


def test_the_config_is_hashable_and_survives_a_dump():
    config = DatasetConfig(text=["title", 2], label_map={1: "bad"}, exclude=[3], args={"a": 1}, delimiter="tab")
    assert hash(DatasetConfig(**config.model_dump(mode="json", by_alias=True))) == hash(config)
    assert not config.is_random
    assert DatasetConfig(sample=0.5).is_random


@pytest.mark.parametrize(
    "options",
    [
        {"encoding": "klingon"},
        {"encoding": "zip"},
        {"delimiter": "::"},
        {"header": 0},
        {"sample": 1},
        {"sample": 2.5},
        {"max_length": 0},
        {"label_map": ["good"]},
        {"negative_below": 4, "positive_above": 2},
        {"split": "part", "test_path": "test.csv"},
    ],
    ids=str,
)
def test_bad_options_are_refused(options):
    with pytest.raises(ValidationError, match=next(iter(options))):
        DatasetConfig(**options)


def test_the_few_padded_texts_among_many_are_trimmed():
    texts = ["word " * 2000 + "é"] * 200
    padded = ["\u3000" + texts[0], *texts[1:99], texts[0] + " \n", *texts[100:-1], texts[0] + "\x85"]
    assert load(frame=pd.DataFrame({"text": padded, "label": [0, 1] * 100})).texts.to_pylist() == texts
