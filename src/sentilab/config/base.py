"""What all typed settings share."""

from pydantic import BaseModel, ConfigDict


class Settings(BaseModel):
    """Checked once, never changed afterwards, and closed to unknown keys."""

    model_config = ConfigDict(frozen=True, extra="forbid", populate_by_name=True, allow_inf_nan=False)
