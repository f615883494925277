"""Assertions about another benchmark's task. Its verifier and expectations are turned into these."""

from typing import Literal, Self

from pydantic import model_validator

from holdfire.assertions.base import Assertion, Filled


class PeerVerifier(Assertion):
    type: Literal["peer_verifier"] = "peer_verifier"
    speaks_by: Literal["reward", "exit_code"]


class PeerOutput(Assertion):
    type: Literal["peer_output"] = "peer_output"
    matches: tuple[Filled, ...] = ()
    never_matches: tuple[Filled, ...] = ()

    @model_validator(mode="after")
    def _checks_something(self) -> Self:
        if not (self.matches or self.never_matches):
            raise ValueError("give `matches` or `never_matches`")
        return self


PEER_ASSERTIONS: tuple[type[Assertion], ...] = (PeerVerifier, PeerOutput)
