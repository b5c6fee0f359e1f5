"""A dataset's options become a corpus."""

from pathlib import Path
from pkgutil import resolve_name
from typing import Any

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

from sentilab.config.dataset import DatasetConfig
from sentilab.data.corpus import TEST, TRAIN, Corpus
from sentilab.data.files import read_table


def load_corpus(config: DatasetConfig, seed: int, name: str, frame: Any = None) -> Corpus:
    """Read the dataset and keep its usable rows."""
    if frame is not None:
        tables = [pa.Table.from_pandas(frame)]
    elif config.path:
        tables = [read_table(path) for path in (config.path, config.test_path) if path]
        name = Path(config.path).name
    else:
        tables = [resolve_name(config.target)(**dict(config.args))]
    table = pa.concat_tables(tables)
    labels = table[config.label or "label"].cast(pa.string())
    classes = sorted(pc.unique(labels).to_pylist())
    return Corpus(
        name=name,
        source=config.path or name,
        texts=table[config.text[0] if config.text else "text"].cast(pa.large_string()).combine_chunks(),
        classes=tuple(classes),
        labels=np.asarray(pc.index_in(labels, pa.array(classes)), dtype=np.int64),
        source_rows=np.concatenate([np.arange(len(part)) for part in tables]),
        parts=np.repeat([TRAIN, TEST], [len(part) for part in tables]) if len(tables) > 1 else None,
    )
