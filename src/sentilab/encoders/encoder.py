"""An encoder at one revision: where its files are, and the vectors that it gives."""

import hashlib
import re
from collections.abc import Callable, Sequence
from contextlib import suppress
from dataclasses import dataclass
from functools import cache, lru_cache, partial
from importlib.util import find_spec
from pathlib import Path
from typing import TYPE_CHECKING

import numpy as np
from numpy.typing import NDArray

from sentilab.errors import SentilabError

if TYPE_CHECKING:
    from sentilab.encoders.network import Network

Vectors = NDArray[np.float16]

# Settings, vocabularies and weights: no code, and no weights in a format that can hold code.
_FILES = ["*.json", "*.txt", "*.model", "*.jinja", "*.safetensors"]
_OTHER_RUNTIMES = ["onnx/*", "openvino/*"]
# The E5 models ask for their prompt in their model cards, and not in their settings.
_E5_NAME = re.compile(r"(?<![a-z0-9])e5[-_](small|base|large)(?![-_]instruct)", re.IGNORECASE)


@dataclass(frozen=True)
class Encoder:
    name: str
    """A Hugging Face name, or a folder's absolute path."""
    revision: str
    """The Hub's commit, or a digest of the folder's files."""
    prompt: str | None = None
    """What stands before each text. None leaves that to the encoder."""
    copy: Path | None = None
    """Where an exported model keeps its `files`."""

    @classmethod
    def find(cls, name: str, revision: str | None = None, prompt: str | None = None) -> "Encoder":
        """Pin an encoder. One that has been downloaded before is found without the network."""
        require_extra()
        prompt = "query: " if prompt is None and _E5_NAME.search(name) else prompt
        folder = Path(name).expanduser()
        if not (folder.is_dir() or folder.is_absolute()):
            return cls(name, _snapshot(name, revision).name, prompt)
        if not folder.is_dir():
            raise SentilabError(f"The encoder's folder {folder} does not exist.")
        digest = _folder_digest(folder)
        if revision not in (None, digest):
            raise SentilabError(f"The encoder in {folder} has changed: its revision is {digest}, not {revision}.")
        return cls(str(folder.resolve()), digest, prompt)

    def files(self) -> dict[str, Path]:
        """All that loading it takes, by the path within its folder."""
        return _files(self.folder())

    def folder(self) -> Path:
        if self.copy:
            return self.copy
        if Path(self.name).is_absolute():
            return Path(self.find(self.name, self.revision).name)
        return _snapshot(self.name, self.revision)

    def encode(
        self, texts: Sequence[str], threads: int = 1, on_texts: Callable[[int], None] = lambda count: None
    ) -> Vectors:
        """One row a text, which depends on that text alone. `on_texts` hears how many more are done."""
        return _network(self).encode(texts, threads, on_texts)


def require_extra() -> None:
    if not find_spec("sentence_transformers"):
        raise SentilabError(
            "Pretrained encoders need an extra. In sentilab's clone, run: pip install '.[encoders]'. Without a GPU, "
            "first install PyTorch's CPU build, which is several GB smaller: https://pytorch.org/get-started/locally/"
        )


@lru_cache(maxsize=2)
def _network(encoder: Encoder) -> "Network":
    require_extra()
    folder = encoder.folder()
    from sentilab.encoders.network import Network

    return Network(folder, encoder.name, encoder.prompt)


def _snapshot(name: str, revision: str | None) -> Path:
    from huggingface_hub import errors, snapshot_download

    fetch = partial(snapshot_download, name, revision=revision, allow_patterns=_FILES, ignore_patterns=_OTHER_RUNTIMES)
    try:
        with suppress(errors.LocalEntryNotFoundError):
            return Path(fetch(local_files_only=True))
        return Path(fetch())
    except (errors.RepositoryNotFoundError, errors.HFValidationError):
        raise SentilabError(
            f"The encoder {name} is neither a folder nor a model that Hugging Face offers you."
        ) from None
    except Exception as error:
        cause = str(error).strip().partition("\n")[0]
        raise SentilabError(
            f"Cannot download the encoder {name}: {cause} Try again, or give vectorizer.encoder a folder that holds it."
        ) from error


def _files(folder: Path) -> dict[str, Path]:
    paths = sorted(path for pattern in _FILES for depth in ("", "*/") for path in folder.glob(depth + pattern))
    return {path.relative_to(folder).as_posix(): path for path in paths}


def _folder_digest(folder: Path) -> str:
    digest = hashlib.sha256()
    for name, path in _files(folder).items():
        digest.update(name.encode() + _file_digest(path, path.stat().st_size, path.stat().st_mtime_ns))
    return digest.hexdigest()[:40]


@cache
def _file_digest(path: Path, *stamp: int) -> bytes:
    with path.open("rb") as file:
        return hashlib.file_digest(file, "sha256").digest()
