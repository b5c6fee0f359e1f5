"""The part of sentilab that prediction needs, as an archive that Python imports from."""

import io
import re
import zipfile
from collections.abc import Iterator
from contextlib import suppress
from functools import cache
from pathlib import Path

_HOME = Path(__file__).resolve().parents[2]
# A model names its views and predictors itself. All models ship all kinds, so that several can share a process.
_ROOTS = ("serving/*.py", "predictors/*.py", "features/*.py", "encoders/*.py", "tracking/pyfunc.py")
# Only imports at the top of a module: the others are for training. Parsing the modules would take fifty times as long.
_IMPORT = re.compile(r"^from (sentilab[\w.]*) import (\([^)]*\)|.*)", re.MULTILINE)
_latest: dict[bool, Path] = {}


def write_archive(path: Path, with_estimators: bool) -> None:
    """`with_estimators` is for a user's own estimator, which may be built from sentilab's."""
    content, earlier = _archive(with_estimators), _latest.get(with_estimators)
    _latest[with_estimators] = path
    with suppress(OSError):
        # The runs of a sweep share one copy on disk.
        if earlier and earlier.read_bytes() == content:
            path.hardlink_to(earlier)
            return
    path.write_bytes(content)


@cache
def _archive(with_estimators: bool) -> bytes:
    roots = (*_ROOTS, *["models/*.py"] * with_estimators)
    sources: dict[Path, str] = {}
    pending = [path for root in roots for path in (_HOME / "sentilab").glob(root)]
    while pending:
        if (path := pending.pop()) not in sources:
            sources[path] = path.read_text(encoding="utf-8")
            pending += [path.with_name("__init__.py"), *_imported(sources[path])]
    content = io.BytesIO()
    with zipfile.ZipFile(content, "w") as archive:
        for path in sorted(sources):
            archive.writestr(zipfile.ZipInfo(path.relative_to(_HOME).as_posix()), sources[path], zipfile.ZIP_DEFLATED)
    return content.getvalue()


def _imported(source: str) -> Iterator[Path]:
    for module, names in _IMPORT.findall(source):
        place = _HOME.joinpath(*module.split("."))
        if not place.is_dir():
            yield place.with_suffix(".py")
            continue
        yield place / "__init__.py"
        yield from filter(Path.exists, (place / f"{name}.py" for name in re.findall(r"\b[a-z]\w*", names)))
