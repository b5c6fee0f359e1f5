"""JSON, workbooks, Parquet, fastText, folders and compression."""

import bz2
import gzip
import json
import lzma
import zipfile

import openpyxl
import pandas as pd
import pytest
from data.reading_kit import ROWS, as_csv, as_lines, load, pairs, refusal

from sentilab.data.corpus import TEST, TRAIN

FRAME = pd.DataFrame(ROWS, columns=["text", "label"])
RECORDS = FRAME.to_dict("records")

JSON_SHAPES = {
    **{orient: FRAME.to_json(orient=orient) for orient in ("records", "columns", "index", "split", "values", "table")},
    "lists": json.dumps(FRAME.to_dict("list")),
    "wrapped": json.dumps({"version": 2, "data": RECORDS}),
    "indented objects": "\n".join(json.dumps(record, indent=2) for record in RECORDS),
    "commas and a comment": "// export\n" + "".join(json.dumps(record) + ",\n" for record in RECORDS),
    "nested": "\n".join(json.dumps({"review": {"text": text}, "meta": {"label": label}}) for text, label in ROWS),
    "tokens": "\n".join(json.dumps({"text": text.split(), "labels": [label]}) for text, label in ROWS),
}


@pytest.mark.parametrize("content", JSON_SHAPES.values(), ids=JSON_SHAPES)
def test_json_shapes(save, content):
    assert pairs(load(save(content, "reviews.json"))) == ROWS


def test_json_lines_whose_keys_and_types_change_late(save):
    records = [{"text": f"Review number {number}", "label": number % 2} for number in range(600)]
    records += [{"text": "2024-01-01", "label": "1.0", "extra": {"a": [{}]}}, {"text": "Cut \ud83d", "label": 0.0}]
    corpus = load(save("\n".join(map(json.dumps, records)), "reviews.txt"))
    assert pairs(corpus)[-2:] == [("2024-01-01", "1"), ("Cut \ufffd", "0")]


def test_json_parts_under_keys_can_be_the_split(save):
    corpus = load(save(json.dumps({"train": RECORDS[:8], "test": RECORDS[8:]}), "reviews.json"), split="key")
    assert corpus.parts.tolist() == [TRAIN] * 8 + [TEST] * 4


def test_broken_json_names_its_line(save):
    assert "line 2, column" in refusal(save('{"text": "a", "label": 1}\n{"text": "b", "lab', "reviews.jsonl"))


def test_a_text_that_starts_with_a_bracket_is_not_json(save):
    rows = [("[spoiler] The end was dull", "bad"), *ROWS]
    assert pairs(load(save(as_lines(rows)))) == rows


def workbook(path, **sheets):
    book = openpyxl.Workbook()
    book.remove(book.active)
    for name, rows in sheets.items():
        sheet = book.create_sheet(name)
        for row in rows:
            sheet.append(row)
    book.save(path)
    return path


def test_a_sheet_of_notes_is_passed_over(tmp_path):
    corpus = load(workbook(tmp_path / "a.xlsx", Notes=[["Made by", "Ann"]], Data=[("text", "label"), *ROWS], Empty=[]))
    assert (pairs(corpus), corpus.reading["sheet"]) == (ROWS, "Data")


def test_two_sheets_of_data_need_a_choice(tmp_path):
    path = workbook(tmp_path / "a.xlsx", Spring=ROWS, Autumn=ROWS[:8])
    assert "dataset.sheet=Spring" in refusal(path)
    assert pairs(load(path, sheet="autumn")) == pairs(load(path, sheet=1)) == ROWS[:8]
    assert "'Spring', 'Autumn'" in refusal(path, sheet="Winter")


def test_numbers_in_a_workbook_read_as_they_are_shown(tmp_path):
    corpus = load(workbook(tmp_path / "a.xlsx", Data=[("text", "stars"), (1984, 5.0), ("Dull", "1"), ("Fine", 5)]))
    assert pairs(corpus) == [("1984", "5"), ("Dull", "1"), ("Fine", "5")]


def test_parquet_with_categories_gaps_and_an_index(tmp_path):
    frame = FRAME.astype({"label": "category"}).set_axis(range(100, 88, -1)).sample(frac=1, random_state=0)
    frame.iloc[0, 0] = None
    frame.to_parquet(tmp_path / "a.parquet")
    corpus = load(tmp_path / "a.parquet")
    assert (pairs(corpus), corpus.dropped) == (list(frame.itertuples(index=False, name=None))[1:], {"no text": 1})


@pytest.mark.parametrize("form", ["__label__{1} {0}", "__label__{1}\t{0}\r", "{0} __label__{1}"])
def test_fasttext(save, form):
    corpus = load(save(as_lines(form=form) + "\nA line without a label\n", "train.txt"))
    assert (pairs(corpus), corpus.dropped) == (ROWS, {"no label": 1})


def test_a_number_and_a_text_a_line(save):
    rows = [(f"{text} , honestly", str(int(label == "good"))) for text, label in ROWS]
    assert pairs(load(save(as_lines(rows, "{1} {0}"), "stsa.train"))) == rows


@pytest.mark.parametrize("compress", [gzip.compress, bz2.compress, lzma.compress])
def test_compressed_text_whole_and_cut_short(save, compress):
    data = compress(as_csv().encode())
    assert pairs(load(save(data, "reviews.csv.gz"))) == ROWS
    assert "cannot be unpacked" in refusal(save(data[:-20], "cut.csv.gz"))


def test_a_zip_is_read_if_it_holds_one_table(tmp_path):
    with zipfile.ZipFile(tmp_path / "archive.zip", "w") as archive:
        archive.writestr("train.csv", as_csv())
        archive.writestr("README.md", "Reviews")
    assert pairs(load(tmp_path / "archive.zip")) == ROWS
    with zipfile.ZipFile(tmp_path / "archive.zip", "a") as archive:
        archive.writestr("test.csv", as_csv())
    assert "'train.csv', 'test.csv'" in refusal(tmp_path / "archive.zip")


def test_a_folder_a_class_with_an_encoding_a_file(save, tmp_path):
    save("Très bon".encode("utf-16"), "shop/good/1.txt")
    save("Très mauvais\r\nvraiment", "shop/bad/deeper/1.txt")
    save(b"\0\1", "shop/bad/.DS_Store")
    save("About", "shop/README")
    corpus = load(tmp_path / "shop")
    assert (corpus.name, pairs(corpus)) == ("shop", [("Très mauvais\nvraiment", "bad"), ("Très bon", "good")])


def test_folders_under_train_and_test(save, tmp_path):
    for name in ("train/pos", "train/neg", "train/unsup", "test/pos"):
        save(f"From {name}", f"imdb/{name}/0.txt")
    corpus = load(tmp_path / "imdb", id="file")
    assert corpus.ids.to_pylist() == ["test/pos/0.txt", "train/neg/0.txt", "train/pos/0.txt"]
    assert corpus.parts.tolist() == [TEST, TRAIN, TRAIN]
    assert corpus.dropped == {"in a folder of unlabelled texts": 1}


def test_a_folder_of_tables_is_not_a_folder_of_texts(save, tmp_path):
    save(as_csv(), "flat/train.csv")
    save(as_csv(), "nested/2023/reviews.csv")
    assert "It holds 'train.csv'" in refusal(tmp_path / "flat")
    assert "reviews.csv is a table" in refusal(tmp_path / "nested")


@pytest.mark.parametrize(
    ("content", "cause"),
    [
        (b"", "is empty"),
        (b"\xef\xbb\xbf\r\n \n", "is empty"),
        (b"text,label\n", "no data rows"),
        (b"[]", "no data rows"),
        (b"<!DOCTYPE html><html>Sign in</html>", "a web page"),
        (b"version https://git-lfs.github.com/spec/v1\n", "git lfs pull"),
        (b"PAR1 and then nothing", "damaged Parquet"),
        (b"\xd0\xcf\x11\xe0 and then nothing", "as a workbook"),
        (bytes(range(256)) * 20, "binary data"),
    ],
)
def test_what_is_no_table_is_called_what_it_is(save, content, cause):
    assert cause in refusal(save(content, "reviews.json" if content == b"[]" else "reviews.csv"))


def test_a_mistyped_path_gets_a_suggestion(save, tmp_path):
    assert f"Did you mean {save(as_csv())}?" in refusal(tmp_path / "review.csv")
    assert "dataset.path=" in refusal(None)
