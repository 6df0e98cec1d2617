"""What every block of settings shares: it is frozen, and an unknown key is an error."""

from collections.abc import Iterable
from difflib import get_close_matches
from typing import Annotated, Any

from pydantic import BaseModel, ConfigDict, Field, model_validator

Share = Annotated[float, Field(ge=0, le=1)]
Confidence = Annotated[float, Field(gt=0, lt=1)]
# A row's name becomes a folder, a DVC stage and a Snakemake rule.
RowName = Annotated[str, Field(pattern=r"^[a-z][a-z0-9_]*$")]


def require_known(name: object, known: Iterable[str], kind: str) -> None:
    """Raise a ValueError that offers the nearest known name."""
    names = list(known)
    if name not in names:
        nearest = get_close_matches(str(name), names, n=1, cutoff=0)
        hint = f"did you mean '{nearest[0]}'?" if nearest else "there are none to choose from"
        raise ValueError(f"unknown {kind} '{name}'; {hint}")


class Block(BaseModel):
    model_config = ConfigDict(frozen=True, allow_inf_nan=False, defer_build=True)

    @model_validator(mode="before")
    @classmethod
    def _refuse_unknown_keys(cls, values: Any) -> Any:
        if isinstance(values, dict):
            for key in values:
                require_known(key, cls.model_fields, "key")
        return values
