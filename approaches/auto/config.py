"""The settings of `auto`."""

from __future__ import annotations

import re
from typing import Annotated, Literal, Self

from pydantic import Field, model_validator

from harness import Config, Member


class Candidate(Member):
    """A member that `auto` may try."""

    # Its time relative to the others. The members that have finished give the seconds of a unit.
    cost: float = Field(default=1, gt=0)
    # Where the time is too short for all, the higher one gets it.
    priority: int = 0
    # It is tried only if there is no time for this other member, or if that one fails.
    instead_of: str | None = None
    # It is tried only if this share of the validation split's gold labels is unseen in training.
    min_unseen: float = Field(default=0, ge=0, le=1)


class AutoConfig(Config):
    minutes: float = Field(default=30, gt=0)
    # A null entry switches a member off.
    members: dict[str, Candidate | None]
    # How many scores of each label group a member gives to the blend.
    depth: Literal["auto"] | Annotated[int, Field(ge=1)] = "auto"
    steps: int = Field(default=10, ge=1)  # Weights are multiples of one over this, at the finest.

    @property
    def candidates(self) -> dict[str, Candidate]:
        return {name: member for name, member in sorted(self.members.items()) if member}

    @model_validator(mode="after")
    def _check(self) -> Self:
        if not self.candidates:
            raise ValueError("members must hold at least one approach")
        for name, member in self.candidates.items():
            if not re.fullmatch(r"[a-z0-9_]+", name):
                raise ValueError(f"name members with a-z, 0-9 and _ only, not {name!r}")
            if member.instead_of not in (None, *self.members.keys() - {name}):
                raise ValueError(f"instead_of must name another member, not {member.instead_of!r}")
        return self
