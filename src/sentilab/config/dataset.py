"""The options of the `dataset` group."""

from pydantic import Field

from sentilab.config.base import Settings


class DatasetConfig(Settings):
    """Where the rows come from and which of them count."""

    target: str = Field(alias="_target_")
    path: str | None = None
    test_path: str | None = None
    text: str | int | None = None
    label: str | int | None = None
