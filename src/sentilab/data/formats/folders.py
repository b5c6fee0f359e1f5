"""A folder with one subfolder a class and one file a text, with or without train/ and test/ above."""

import os
from collections import Counter
from pathlib import Path

import pyarrow as pa

from sentilab.data.formats.decoding import to_utf8
from sentilab.data.limits import check_size
from sentilab.data.names import PART_NAMES
from sentilab.data.table import SourceTable
from sentilab.data.wording import listed
from sentilab.errors import SentilabError

# The Large Movie Review Dataset keeps its unlabelled reviews beside its classes.
_NOT_CLASSES = frozenset(["unsup", "unlabeled", "unlabelled"])
_CLUTTER = frozenset(["thumbs.db", "desktop.ini", "__macosx", "__pycache__"])
_TABLE_SUFFIXES = (".csv", ".tsv", ".jsonl", ".parquet", ".xlsx", ".gz", ".zip")


def read_folder(root: Path, encoding: str | None, labelled: bool) -> SourceTable:
    """The columns file, text, label and, under train/ and test/, split. Files come in the order of their names."""
    parts = [folder for folder in _subfolders(root) if folder.name.lower() in PART_NAMES]
    if not any(map(_subfolders, parts)):
        parts = []
    classes = [folder for part in parts or [root] for folder in _subfolders(part)]
    if labelled and not classes:
        raise SentilabError(
            f"{root} is a folder without a subfolder for each class. It holds "
            f"{listed([entry.name for entry in _entries(root)]) or 'nothing'}. Set dataset.path to one file."
        )
    skipped = [folder for folder in classes if labelled and folder.name.lower() in _NOT_CLASSES]
    found = [(file, folder) for folder in classes if folder not in skipped for file in _files(folder)]
    if not labelled:
        found = [(file, Path(file).parent) for file in _files(root)]
    texts, encodings = _read_texts([file for file, _ in found], encoding, root)
    columns = {"file": [_printable(os.path.relpath(file, root)) for file, _ in found], "text": texts}
    if classes:
        columns["label"] = [_printable(folder.name) for _, folder in found]
    if parts and labelled:
        columns["split"] = [folder.parent.name for _, folder in found]
    return SourceTable(
        pa.table({name: pa.array(values, pa.large_string()) for name, values in columns.items()}),
        str(root),
        {"format": "folders", "encoding": encodings},
        dropped={"in a folder of unlabelled texts": sum(len(_files(folder)) for folder in skipped)},
    )


def _read_texts(files: list[str], encoding: str | None, root: Path) -> tuple[list[str], str]:
    for file in files:
        if file.lower().endswith(_TABLE_SUFFIXES):
            raise SentilabError(f"In a folder each file is one text, but {file} is a table. Set dataset.path to it.")
    check_size(str(root), sum(map(os.path.getsize, files)))
    decoded = [to_utf8(Path(file).read_bytes(), encoding, file) for file in files]
    encodings = Counter(name for _, name in decoded)
    return [str(text, "utf-8") for text, _ in decoded], ", ".join(name for name, _ in encodings.most_common())


def _entries(folder: Path | str) -> list[os.DirEntry[str]]:
    with os.scandir(folder) as entries:
        kept = [entry for entry in entries if not entry.name.startswith(".") and entry.name.lower() not in _CLUTTER]
    return sorted(kept, key=lambda entry: entry.name)


def _subfolders(folder: Path) -> list[Path]:
    return [Path(entry.path) for entry in _entries(folder) if entry.is_dir()]


def _files(folder: Path | str) -> list[str]:
    files = []
    for entry in _entries(folder):
        if entry.is_dir(follow_symlinks=False):
            files += _files(entry.path)
        elif entry.is_file():
            files.append(entry.path)
    return files


def _printable(name: str) -> str:
    return os.fsencode(name).decode(errors="replace").replace(os.sep, "/")
