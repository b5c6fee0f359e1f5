"""What a run records and shows about its data."""

from typing import Any

import numpy as np

from sentilab.data.corpus import Corpus
from sentilab.splitting.splits import Splits


def summarise(corpus: Corpus, splits: Splits) -> dict[str, Any]:
    texts = corpus.text_ids
    parts = {"train": splits.train, "dev": splits.dev, "test": splits.test}

    def overlap(held: Any, fit: Any) -> int:
        return int(np.isin(texts[held], texts[fit], kind="table").sum())

    def shared_groups(held: Any) -> int:
        return 0 if corpus.groups is None else int(np.isin(corpus.groups[held], corpus.groups[splits.train]).sum())

    return {
        "name": corpus.name,
        "source": corpus.source,
        "reading": dict(corpus.reading),
        "rows": len(corpus),
        "labels": dict(zip(corpus.classes, np.bincount(corpus.labels).tolist(), strict=True)),
        "dropped": dict(corpus.dropped),
        "duplicates": len(corpus) - int(texts.max() + 1),
        "parts": {part: len(rows) for part, rows in parts.items()},
        "unused": len(corpus) - sum(map(len, parts.values())),
        "train_test_overlap": overlap(splits.test, splits.train),
        "train_dev_overlap": overlap(splits.dev, splits.train),
        "fold_overlap": sum(overlap(fold.held, fold.fit) for fold in splits.folds if fold.repeat == 0),
        "train_test_group_overlap": shared_groups(splits.test),
        "hash": corpus.content_hash,
        "source_hash": corpus.source_hash or corpus.content_hash,
    }
