"""Finding the text and the label, and the columns that the user names."""

import pandas as pd
import pytest
from data.reading_kit import ROWS, as_csv, load, pairs, refusal

from sentilab.data.corpus import DEV, TEST, TRAIN

TEXTS, LABELS = map(list, zip(*ROWS, strict=True))
OTHER = [f"Some other words, number {number}" for number in range(12)]
FEW = ["north", "south", "east"] * 4
NUMBERS = list(range(12))

CLEAR = {
    "airline tweets": {"tweet_id": NUMBERS, "airline_sentiment": LABELS, "airline": FEW, "text": TEXTS},
    "a title beside the text": {"Title": OTHER, "reviewText": TEXTS, "Sentiment": LABELS, "Rating": [1, 5] * 6},
    "a selection beside the text": {"text": TEXTS, "selected_text": OTHER, "label": LABELS, "label_text": FEW},
    "a reply beside the text": {"content": TEXTS, "replyContent": OTHER, "Class Index": LABELS},
    "review is the label": {"review": LABELS, "words": TEXTS},
    "nothing is named": {"a": NUMBERS, "b": ["2024-01-02", "2024-01-03"] * 6, "c": TEXTS, "d": LABELS},
    "addresses are no text": {
        "a": [f"https://example.org/{'long/' * 20}{n}" for n in NUMBERS],
        "b": TEXTS,
        "c": LABELS,
    },
    "a split is no label": {"a": TEXTS, "split": ["train"] * 10 + ["test"] * 2, "b": LABELS},
}
UNCLEAR = {
    "dataset.text=premise or dataset.text=claim": {"premise": TEXTS, "claim": OTHER, "label": LABELS},
    "dataset.label=sentiment or dataset.label=target": {"text": TEXTS, "target": FEW, "sentiment": LABELS},
    "dataset.label=2 or dataset.label=category": {"text": TEXTS, "category": FEW, "was it good?": LABELS},
}


@pytest.mark.parametrize("columns", CLEAR.values(), ids=CLEAR)
def test_clear_columns_are_found(save, columns):
    assert pairs(load(save(pd.DataFrame(columns).to_csv(index=False)))) == ROWS


@pytest.mark.parametrize(("overrides", "columns"), UNCLEAR.items())
def test_unclear_columns_get_the_overrides_to_choose_from(overrides, columns):
    assert overrides in refusal(frame=pd.DataFrame(columns))


def test_two_columns_of_one_name_need_a_choice(save):
    path = save(as_csv(zip(TEXTS, FEW, LABELS, strict=True), ("text", "label", "label")))
    assert "dataset.label=2 or dataset.label=1" in refusal(path)
    assert pairs(load(path, label=2)) == ROWS


def test_an_empty_label_column_is_not_replaced_by_another():
    assert "no label: 12" in refusal(frame=pd.DataFrame({"text": TEXTS, "label": None, "shop": FEW}))


def test_columns_by_name_in_any_case_or_by_number():
    frame = pd.DataFrame({"Shop Name": FEW, "words": TEXTS, 2024: LABELS})
    assert pairs(load(frame=frame, text=1, label=2024)) == pairs(load(frame=frame, text="WORDS", label=-1)) == ROWS
    assert "0 'Shop Name': 'north', 'south', 'east'" in refusal(frame=frame, text="body")
    assert "both the text and the label" in refusal(frame=frame, text=1, label=1)


def test_several_text_columns_are_joined():
    frame = pd.DataFrame({"title": ["Great", None, "Poor"], "body": ["Buy it", "Avoid", pd.NA], "label": [1, 0, 0]})
    assert load(frame=frame, text=["title", "body"]).texts.to_pylist() == ["Great Buy it", "Avoid", "Poor"]


def test_ids_groups_and_folds_follow_their_rows():
    frame = pd.DataFrame(
        {
            "text": ["a", "", "b", "c", "d", "e"],
            "label": [0, 0, 1, 0, 1, 0],
            "key": ["007", "008", "009", "010", "011", "012"],
            "user": ["ann", "bob", None, "ann", None, "bob"],
            "k": [10, 10, 2, 2.0, 10, None],
            "part": ["Train", "train", "train", "train", "training", "TEST"],
        }
    )
    corpus = load(frame=frame, id="key", group="user", fold="k", split="part")
    assert corpus.source_rows.tolist() == [0, 2, 3, 4, 5]
    assert corpus.ids.to_pylist() == ["007", "009", "010", "011", "012"]
    assert corpus.groups[0] == corpus.groups[2]
    assert len(set(corpus.groups)) == 4
    assert corpus.folds.tolist() == [1, 0, 0, 1, -1]
    assert corpus.parts.tolist() == [TRAIN] * 4 + [TEST]
    assert "a value in every training row" in refusal(frame=frame, fold="k", split=False)
    assert "'ann', '', 'bob'" in refusal(frame=frame, split="user")


def test_dev_and_test_files_follow_in_any_format_and_column_order(save):
    dev = save(as_csv([("BAD", "Dev text here")], ("Label", "Text"), delimiter="\t"), "dev.tsv")
    test = save('{"label": "good", "text": "Test text here", "extra": 1}', "test.jsonl")
    corpus = load(save(as_csv()), dev_path=dev, test_path=test)
    assert pairs(corpus) == [*ROWS, ("Dev text here", "bad"), ("Test text here", "good")]
    assert corpus.parts.tolist() == [TRAIN] * 12 + [DEV, TEST]
    assert corpus.source_rows.tolist() == [*range(12), 0, 0]


def test_a_test_file_without_labels_is_sent_to_predict(save):
    test = save(as_csv(zip(NUMBERS, TEXTS, strict=True), ("id", "text")), "test.csv")
    assert "sentilab predict" in refusal(save(as_csv()), test_path=test)


def test_test_labels_that_training_never_saw_are_named(save):
    train, test = save(as_csv()), save(as_csv([*ROWS, ("It was all right", "so so")]), "test.csv")
    message = refusal(train, test_path=test)
    assert "no training row has: 'so so'" in message
    assert "\"dataset.exclude=['so so']\"" in message
    assert len(load(train, test_path=test, exclude=["so so"])) == 24
