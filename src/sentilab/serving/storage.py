"""A classifier on disk: model.json and arrays.npz, with no pickle. docs/models.md describes the format."""

import hashlib
import json
import warnings
import zipfile
from collections.abc import Mapping
from importlib.metadata import version
from pathlib import Path
from typing import Any

import numpy as np

from sentilab import __version__
from sentilab.config.features import View
from sentilab.errors import SentilabError
from sentilab.features import splitters
from sentilab.features.tokenizer import Tokenizer
from sentilab.features.views import FittedView
from sentilab.features.vocabulary import Vocabulary
from sentilab.models.fitted import Combiner, ForeignModel, LinearModel, Member, Model
from sentilab.serving.classifier import TextClassifier

FORMAT = 1
_DESCRIPTION, _ARRAYS, _ESTIMATOR = "model.json", "arrays.npz", "estimator.skops"
_PROBE_TEXT = "I don't think it's extraordinarily well-made: 7/10, café (2024)... Not bad!"


def save_classifier(classifier: TextClassifier, folder: Path) -> None:
    folder.mkdir(parents=True, exist_ok=True)
    arrays: dict[str, Any] = {}
    description = {
        "format": FORMAT,
        "written_by": f"sentilab {__version__}",
        "classes": classifier.classes,
        "views": [_describe_view(view, f"view{n}.", arrays) for n, view in enumerate(classifier.views)],
        "model": _describe_model(classifier.model, folder, arrays),
    }
    np.savez(folder / _ARRAYS, **{name: array for name, array in arrays.items() if array is not None})
    (folder / _DESCRIPTION).write_text(json.dumps(description, ensure_ascii=False), encoding="utf-8")


def load_classifier(folder: Path, *, trust: bool = False) -> TextClassifier:
    """Load a saved classifier, or the MLflow model that holds one. Without `trust`, no code is imported on its word."""
    found = next((path for path in (folder, folder / "data" / "classifier") if (path / _DESCRIPTION).is_file()), None)
    if found is None:
        raise SentilabError(f"{folder} holds no sentilab model. A run saves one unless tracking.save_model=false.")
    try:
        description = json.loads((found / _DESCRIPTION).read_text(encoding="utf-8"))
        if description["format"] > FORMAT:
            raise SentilabError(
                f"This model has format {description['format']} ({description.get('written_by', 'a later version')}), "
                f"and sentilab {__version__} reads formats up to {FORMAT}. Upgrade sentilab."
            )
        with np.load(found / _ARRAYS, allow_pickle=False) as archive:
            arrays = dict(archive)
        views = tuple(_load_view(view, f"view{n}.", arrays, trust) for n, view in enumerate(description["views"]))
        classes = tuple(description["classes"])
        return TextClassifier(classes, views, _load_model(description["model"], found, arrays, len(classes), trust))
    except (OSError, EOFError, ValueError, KeyError, TypeError, zipfile.BadZipFile) as error:
        raise SentilabError(
            f"The model in {folder} is damaged ({error!r}). Run it again with tracking.rerun=true."
        ) from error


def _describe_view(fitted: FittedView, prefix: str, arrays: dict[str, Any]) -> dict[str, Any]:
    vocabulary, tokenizer = fitted.vocabulary, fitted.tokenizer.config
    arrays |= {f"{prefix}keys{n}": _narrowest(keys) for n, keys in enumerate(vocabulary.keys)}
    arrays |= {f"{prefix}is_column": vocabulary.column_of_node >= 0, f"{prefix}idf": fitted.idf}
    uses_nltk = tokenizer.stem or fitted.tokenizer.splitter in (splitters.treebank, splitters.tweet)
    return {
        "view": fitted.view.model_copy(update={"tokenizer": tokenizer}).model_dump(by_alias=True),
        "nltk": version("nltk") if uses_nltk else None,
        "probe": _probe(fitted),
        "joiner": vocabulary.joiner,
        "tokens": vocabulary.tokens,
    }


def _load_view(description: Mapping[str, Any], prefix: str, arrays: Mapping[str, Any], trust: bool) -> FittedView:
    view = View.model_validate(description["view"])
    if view.tokenizer.target not in splitters.SHIPPED:
        _require_trust(trust, view.tokenizer.target)
    if isinstance(view.tokenizer.stop_words, str):
        raise ValueError("the stop list must be stored in the model")
    if description["nltk"] not in (None, description["nltk"] and version("nltk")):
        warnings.warn(
            f"This model's tokens were made with NLTK {description['nltk']}, and {version('nltk')} may split or "
            "stem a few words differently.",
            stacklevel=2,
        )
    keys = tuple(arrays[f"{prefix}keys{n}"].astype(np.int64) for n in range(view.vectorizer.ngram_range[1]))
    vocabulary = Vocabulary(
        description["tokens"], keys, np.flatnonzero(arrays[f"{prefix}is_column"]), description["joiner"]
    )
    fitted = FittedView(view, Tokenizer(view.tokenizer), vocabulary, arrays.get(f"{prefix}idf"))
    if description.get("probe") != _probe(fitted):
        raise SentilabError(
            f"{view.tokenizer.target} no longer splits texts as it did when this model was fitted. "
            "Restore it, or fit the model again."
        )
    return fitted


def _probe(fitted: FittedView) -> str | None:
    """A hash of what a user's tokenizer makes of a sample text. Unlike one of its source, it ignores harmless edits."""
    if fitted.view.tokenizer.target in splitters.SHIPPED:
        return None
    tokens = fitted.vocabulary.tokens
    sample = " ".join([_PROBE_TEXT, *tokens[:: max(1, len(tokens) // 500)]])
    return hashlib.sha256(ascii(list(fitted.tokenizer.splitter(sample))).encode()).hexdigest()[:16]


def _describe_model(model: Model, folder: Path, arrays: dict[str, Any]) -> dict[str, Any]:
    if isinstance(model, ForeignModel):
        import skops.io

        skops.io.dump(model.estimator, folder / _ESTIMATOR)
        return {"kind": "skops", "scikit-learn": version("scikit-learn")}
    for n, member in enumerate(model.members):
        arrays |= {f"member{n}.{name}": getattr(member, name) for name in ("weights", "bias", "norm_weights")}
    if model.combiner is not None:
        arrays |= {"combiner.weights": model.combiner.weights, "combiner.bias": model.combiner.bias}
    arrays["fallback"] = model.fallback
    return {
        "kind": "linear",
        "members": [{"views": member.views, "presence": member.presence} for member in model.members],
        "link": model.link,
        "calibrator": None if model.calibrator is None else {"kind": "temperature", "factor": model.calibrator},
    }


def _load_model(
    description: Mapping[str, Any], folder: Path, arrays: Mapping[str, Any], n_classes: int, trust: bool
) -> Model:
    if description["kind"] == "skops":
        import skops.io

        unknown = skops.io.get_untrusted_types(file=folder / _ESTIMATOR)
        if unknown:
            _require_trust(trust, ", ".join(unknown))
        try:
            return ForeignModel(skops.io.load(folder / _ESTIMATOR, trusted=unknown), n_classes)
        except (ImportError, AttributeError) as error:
            raise SentilabError(f"This model needs {', '.join(unknown)} to be importable: {error}.") from error
    members = tuple(
        Member(
            tuple(member["views"]),
            arrays[f"member{n}.weights"],
            arrays[f"member{n}.bias"],
            member["presence"],
            arrays.get(f"member{n}.norm_weights"),
        )
        for n, member in enumerate(description["members"])
    )
    combiner = Combiner(arrays["combiner.weights"], arrays["combiner.bias"]) if "combiner.bias" in arrays else None
    calibrator = description["calibrator"] and description["calibrator"]["factor"]
    return LinearModel(members, description["link"], combiner, arrays.get("fallback"), calibrator)


def _require_trust(trust: bool, code: str) -> None:
    if not trust:
        raise SentilabError(
            f"This model runs code that sentilab does not ship: {code}. "
            "If you trust it, add --trust (in Python, trust=True)."
        )


def _narrowest(keys: Any) -> Any:
    return keys.astype(np.min_scalar_type(keys.max(initial=0)))
