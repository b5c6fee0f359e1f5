import numpy as np
import pandas as pd
import pytest
from sklearn.model_selection import StratifiedKFold, train_test_split

from sentilab.config.cv import CvConfig
from sentilab.config.dataset import DatasetConfig
from sentilab.data.loading import load_corpus
from sentilab.errors import SentilabError
from sentilab.splitting.splits import make_splits
from sentilab.splitting.summary import summarise


def corpus_of(texts, labels, **columns):
    frame = pd.DataFrame({"text": [f"text {text}" for text in texts], "label": labels, **columns})
    return load_corpus(DatasetConfig(text="text", label="label", **{name: name for name in columns}), 0, "test", frame)


def sides(splits):
    yield from ((splits.train, splits.dev), (splits.train, splits.test), (splits.dev, splits.test))
    yield from ((fold.fit, fold.held) for fold in splits.folds)


@pytest.mark.parametrize("seed", range(10))
def test_texts_and_groups_stay_on_one_side_and_folds_are_stratified(seed):
    random = np.random.default_rng(seed)
    texts = random.integers([900, 20_000][seed % 2], size=600)
    columns = {"group": random.integers(150, size=600)} if seed % 4 > 1 else {}
    corpus = corpus_of(texts, random.choice(list("abc"), 600, p=[0.6, 0.3, 0.1]), **columns)
    splits = make_splits(corpus, CvConfig(folds=5, repeats=2, dev_size=0.1), seed)
    for one, other in sides(splits):
        for values in (texts, *columns.values()):
            assert not set(values[one]) & set(values[other])
    for repeat in (splits.folds[:5], splits.folds[5:]):
        assert sorted(np.concatenate([fold.held for fold in repeat])) == list(splits.train)
    assert list(splits.folds[0].held) != list(splits.folds[5].held)
    used = np.concatenate([splits.train, splits.dev, splits.test])
    assert len(used) + summarise(corpus, splits)["unused"] == 600
    assert len(splits.test) / len(used) == pytest.approx(0.2, abs=0.02)
    for fold in splits.folds:
        shares = np.bincount(corpus.labels[fold.held]) / np.bincount(corpus.labels[splits.train])
        np.testing.assert_allclose(shares, 0.2, atol=0.08)


def test_a_phrase_in_every_group_does_not_tie_them_all_together():
    texts = [row if row % 10 else "great" for row in range(200)]
    corpus = corpus_of(texts, list("ab") * 100, group=np.arange(200) // 10)
    splits = make_splits(corpus, CvConfig(folds=5), 0)
    assert summarise(corpus, splits)["unused"] == 19
    assert all(20 <= len(fold.held) <= 40 for fold in splits.folds)


def test_ungrouped_splits_are_scikit_learns():
    labels = np.random.default_rng(0).choice(["2", "10", "1"], 203)
    splits = make_splits(corpus_of(np.arange(203) % 150, labels), CvConfig(folds=5, group_duplicates=False), 0)
    train, test = train_test_split(np.arange(203), test_size=0.2, stratify=labels, random_state=0)
    assert list(splits.test) == sorted(test)
    stock = StratifiedKFold(5, shuffle=True, random_state=0).split(train, labels[train])
    assert [list(fold.held) for fold in splits.folds] == [sorted(train[held]) for _, held in stock]


def test_train_size_thins_only_what_is_fitted_and_samples_are_nested():
    corpus = corpus_of(range(500), list("aaab") * 125)
    small, large, whole = (make_splits(corpus, CvConfig(folds=4, train_size=size), 0) for size in (40, 0.5, None))
    assert small.hash == large.hash == whole.hash
    assert np.bincount(corpus.labels[small.folds[0].fit]).tolist() == [30, 10]
    assert set(small.final_fit) < set(large.final_fit) < set(whole.final_fit)


def test_own_parts_and_folds_are_kept_and_their_overlap_is_counted():
    corpus = corpus_of(
        [*range(16), 0, 1, 50, 51], list("ab") * 10, split=["train"] * 16 + ["test"] * 4, fold=[7, 7, 9, 9] * 5
    )
    splits = make_splits(corpus, CvConfig(folds=5), 0)
    assert list(splits.test) == [16, 17, 18, 19]
    assert [list(fold.held[:2]) for fold in splits.folds] == [[0, 1], [2, 3]]
    assert summarise(corpus, splits)["train_test_overlap"] == 2


@pytest.mark.parametrize("group_duplicates", [True, False])
def test_a_long_tail_is_trained_on_and_reported_in_one_line(group_duplicates):
    sizes = np.maximum(1, 2000 // np.arange(1, 1501))
    labels = np.arange(1500).repeat(sizes)
    corpus = corpus_of(range(len(labels)), [f"c{label}" for label in labels])
    splits = make_splits(corpus, CvConfig(folds=5, group_duplicates=group_duplicates), 0)
    trained, tested = (np.bincount(labels[rows], minlength=1500) for rows in (splits.final_fit, splits.test))
    assert trained.min() == 1
    assert tested[sizes >= 5].min() >= 1
    held = np.array([np.bincount(labels[fold.held], minlength=1500) for fold in splits.folds])
    assert np.ptp(held, axis=0).max() == 1
    assert np.ptp(held.sum(axis=1)) <= 5
    summary = summarise(corpus, splits)
    assert summary["small_classes"] == {f"c{label}": size for label, size in enumerate(trained) if size < 5}
    (note,) = summary["notes"]
    assert f"{np.count_nonzero(trained < 5):,} classes" in note
    assert len(note) < 200


def test_a_fit_of_one_class_is_refused_with_the_cause():
    corpus = corpus_of([*range(40), *[99] * 10], ["a"] * 40 + ["c"] * 10)
    with pytest.raises(SentilabError, match=r"only the class 'a'.*'c'.*copies of one text"):
        make_splits(corpus, CvConfig(folds=5), 0)
