import json
import shutil
import subprocess
import sys
from pathlib import Path

import numpy as np
import pandas as pd
import pytest
import requests
from helpers import COMPOSER, free_port, reviews, server, sweep

import sentilab
from sentilab.errors import SentilabError
from sentilab.serving import classifier

FRAME = reviews(150, ("negative", "neutral", "positive"))
TEXTS = ["A superb film, not dull", "", "awful and boring", "unseen 词"]
FIXTURE = Path(__file__).with_name("format_1")


def choices(group):
    with_extras = ("embeddings", "hybrid")
    return ",".join(name for name in COMPOSER.loader.get_group_options(group) if name not in with_extras)


@pytest.fixture(scope="module")
def folder(tmp_path_factory, empty_database):
    folder = tmp_path_factory.mktemp("models")
    shutil.copy(empty_database, folder / "mlflow.db")
    return folder


@pytest.mark.parametrize(
    ("frame", "overrides"),
    [
        (FRAME, f"model={choices('model')}"),
        (reviews(), f"model={choices('model')} vectorizer=tfidf"),
        (FRAME, f"tokenizer={choices('tokenizer')} tokenizer.stop_words=english tokenizer.stem=porter"),
        (
            FRAME,
            f"vectorizer={choices('vectorizer')} model=linear_svm model.calibrate=true tokenizer.mark_negation=true",
        ),
        (FRAME.drop(FRAME.index[:90:3]).reset_index(drop=True), "model=nb_logreg"),
        (FRAME, "model=multinomial_nb,bernoulli_nb,complement_nb model.alpha=0"),
        (FRAME, "model._target_=sklearn.linear_model.SGDClassifier,sklearn.naive_bayes.MultinomialNB"),
    ],
    ids=["models", "two classes", "tokenizers", "vectorizers", "uneven", "no smoothing", "stock"],
)
def test_a_reloaded_model_repeats_its_run_and_its_explanations_add_up(folder, frame, overrides):
    summary = sweep(folder, *overrides.split(), "cv.folds=2", frame=frame)
    assert not summary.failures
    for run in summary.runs:
        model = sentilab.load_model(run.id, uri=folder)
        test = pd.read_parquet(summary.writer.file(run, "predictions.parquet")).query("part == 'test'")
        labels, scores = model.predict_with_scores(frame.text[test.row])
        assert labels == list(test.predicted), run.name
        np.testing.assert_allclose(scores, test.filter(like="score_"), atol=1e-12)
        for label, row, why in zip(labels, scores, model.explain(frame.text[test.row]), strict=True):
            assert why.label == label
            assert why.bias + sum(value for _, value in why.contributions) == pytest.approx(why.score, abs=1e-4)
            own = row[model.classes.index(label)]
            if why.against and (rival := row[model.classes.index(why.against)]) > 1e-100:
                assert why.score == pytest.approx(np.log(own / rival), abs=1e-9)
            elif not model.has_probabilities:
                assert why.score == pytest.approx(own)


@pytest.fixture(scope="module")
def saved(folder):
    summary = sweep(folder, "tokenizer.stop_words=english", "tracking.experiment=saved", frame=FRAME)
    return summary.writer, summary.runs[0]


def test_every_form_of_input_gives_one_answer_a_text(saved, monkeypatch):
    model = sentilab.load_model(saved[0].file(saved[1], "model"))
    expected = [model.predict(text)[0] for text in TEXTS]
    monkeypatch.setattr(classifier, "_BLOCK_BYTES", 20)
    for form in (TEXTS, iter(TEXTS), np.array(TEXTS), pd.Series(TEXTS), pd.DataFrame({"review": TEXTS})):
        assert model.predict(form) == expected
    assert model.predict([]) == [] and model.predict([None]) == expected[1:2]
    with pytest.raises(SentilabError, match="reads 'text'"):
        model.predict(FRAME.rename(columns={"text": "review"}))


def test_mlflow_loads_and_registers_it_in_a_fresh_process(saved, folder):
    script = f"""
import json, mlflow, pandas as pd
texts, uri = {TEXTS!r}, "runs:/{saved[1].id}/model"
model = mlflow.pyfunc.load_model(uri)
answers = [model.predict(form) for form in (texts, pd.Series(texts), pd.DataFrame({{"review": texts}}))]
mlflow.register_model(uri, "reviews")
print(json.dumps([*answers, mlflow.pyfunc.load_model("models:/reviews/1").predict(texts)]))
"""
    done = subprocess.run([sys.executable, "-c", script], cwd=folder, capture_output=True, text=True)
    assert done.returncode == 0, done.stderr
    assert json.loads(done.stdout.splitlines()[-1]) == [sentilab.load_model(saved[1].id, uri=folder).predict(TEXTS)] * 4


def test_mlflow_serves_it(saved, folder):
    port, expected = free_port(), sentilab.load_model(saved[1].id, uri=folder).predict(TEXTS)
    command = [
        "mlflow",
        "models",
        "serve",
        "-m",
        f"runs:/{saved[1].id}/model",
        "--env-manager",
        "local",
        "--port",
        str(port),
    ]
    bodies = [
        {"inputs": TEXTS},
        {"dataframe_records": [{"review": text} for text in TEXTS]},
        {"dataframe_split": {"columns": ["text"], "data": [[text] for text in TEXTS]}},
    ]
    with server(command, port, cwd=folder):
        for body in bodies:
            assert requests.post(f"http://127.0.0.1:{port}/invocations", json=body, timeout=60).json() == {
                "predictions": expected
            }


def edited(saved, tmp_path, edit):
    shutil.copytree(saved[0].file(saved[1], "model"), tmp_path / "model")
    path = tmp_path / "model/data/classifier/model.json"
    description = json.loads(path.read_text())
    edit(description)
    path.write_text(json.dumps(description))
    return tmp_path / "model"


def test_the_stop_list_is_in_the_model(saved):
    description = json.loads((saved[0].file(saved[1], "model") / "data/classifier/model.json").read_text())
    assert "the" in description["views"][0]["view"]["tokenizer"]["stop_words"]


@pytest.mark.parametrize(
    ("edit", "message"),
    [
        (lambda model: model.update(format=99), "Upgrade sentilab"),
        (lambda model: model.pop("views"), "damaged"),
        (lambda model: model["views"][0]["view"]["tokenizer"].update(_target_="user_code.shout"), "--trust"),
    ],
)
def test_newer_damaged_and_code_naming_models_are_refused(saved, tmp_path, edit, message):
    with pytest.raises(SentilabError, match=message):
        sentilab.load_model(edited(saved, tmp_path, edit))


def test_a_users_classifier_is_saved_with_skops_and_needs_trust(folder):
    summary = sweep(folder, "model._target_=user_code.Moody", "tokenizer._target_=user_code.shout", frame=FRAME)
    path = summary.writer.file(summary.runs[0], "model")
    assert (path / "data/classifier/estimator.skops").exists()
    with pytest.raises(SentilabError, match="user_code"):
        sentilab.load_model(path)
    assert sentilab.load_model(path, trust=True).explain("superb")[0].contributions[0][0] == "SUPERB"


def test_a_store_of_format_1_still_opens(tmp_path):
    """format_1.zip was written by sentilab 0.1.0 and must never be written again."""
    shutil.unpack_archive(FIXTURE.with_suffix(".zip"), tmp_path)
    expected = json.loads((tmp_path / "expected.json").read_text())
    assert len(sentilab.results(uri=tmp_path)) == len(expected["scores"])
    for name, scores in expected["scores"].items():
        np.testing.assert_allclose(
            sentilab.load_model(name, uri=tmp_path).predict_with_scores(expected["texts"])[1], scores
        )
    assert sentilab.report(out=tmp_path / "report", uri=tmp_path).is_dir()


def test_a_tokenizer_that_has_changed_is_refused(folder, monkeypatch):
    (run,) = sweep(folder, "tokenizer._target_=user_code.shout", frame=FRAME).runs
    monkeypatch.setattr("user_code.shout", str.split)
    with pytest.raises(SentilabError, match="no longer splits"):
        sentilab.load_model(run.id, uri=folder, trust=True)
