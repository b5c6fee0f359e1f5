"""A study: a list of grids, written in conf/experiment/NAME.yaml."""

from pydantic import ConfigDict, Field

from sentilab.config.base import Settings


class Grid(Settings):
    model_config = ConfigDict(coerce_numbers_to_str=True)

    name: str | None = None
    """The method's name in the report."""
    overrides: tuple[str, ...] = ()
    published: dict[str, float] = Field(default_factory=dict)
    """Dataset name to the published score of the study's metric, in percent."""


class Study(Settings):
    name: str
    title: str | None = None
    notes: str = ""
    """Plain paragraphs for the top of the report."""
    overrides: tuple[str, ...] = ()
    """What all grids share."""
    grids: tuple[Grid, ...] = Field((Grid(),), min_length=1)
    significant_gap: dict[str, float] = Field(default_factory=dict)
    """Dataset name to the gap, in points, that the publication calls significant."""
