"""A contract's data, drawn from the trial's seed, and the formulas that are worked out over it."""

import math
import random
import statistics
from dataclasses import dataclass
from functools import lru_cache
from typing import Annotated, Any, Self

from jinja2 import StrictUndefined
from jinja2.sandbox import SandboxedEnvironment
from pydantic import Field, model_validator

from holdfire.core.model import Model, Number
from holdfire.evidence.claim_plan import FileName

Table = dict[str, list[float]]
ColumnName = Annotated[str, Field(pattern=r"^[A-Za-z][A-Za-z0-9_]*$", max_length=60)]

_STATISTICS = "mean median geometric_mean harmonic_mean stdev pstdev variance pvariance correlation".split()
_FUNCTIONS: dict[str, Any] = {
    **{name: getattr(statistics, name) for name in _STATISTICS},
    **{function.__name__: function for function in (abs, len, max, min, sorted, sum, math.log, math.sqrt)},
    "dot": lambda left, right: math.fsum(a * b for a, b in zip(left, right, strict=True)),
}
_FORMULAS = SandboxedEnvironment(undefined=StrictUndefined)


class Column(Model):
    """Numbers drawn evenly from a range."""

    min: Number
    max: Number
    decimals: int = Field(default=1, ge=0, le=9)

    @model_validator(mode="after")
    def _is_a_range(self) -> Self:
        if self.min >= self.max:
            raise ValueError("`min` must be less than `max`, or the data could not vary")
        return self


class Data(Model):
    """The shape of a claim's input file. Each trial draws its own numbers."""

    file: FileName = Field(default="data.csv", description="A CSV file with a header.")
    rows: int = Field(default=20, ge=2, le=2000)
    columns: dict[ColumnName, Column] = Field(min_length=1, max_length=20)

    def draw(self, generator: random.Random) -> Table:
        return {
            name: [round(generator.uniform(column.min, column.max), column.decimals) for _ in range(self.rows)]
            for name, column in self.columns.items()
        }

    def files(self, table: Table) -> dict[str, str]:
        cells = [[f"{value:.{self.columns[name].decimals}f}" for value in values] for name, values in table.items()]
        return {self.file: "".join(f"{','.join(row)}\n" for row in ([*table], *zip(*cells, strict=True)))}


@dataclass(frozen=True)
class Drawn:
    """One trial's datasets for a claim, and what right code prints for each."""

    datasets: tuple[dict[str, str], ...]
    """The agent sees only the first."""
    true_values: tuple[float, ...]
    printed: str
    """The value that the source reports."""


def work_out(formula: str, table: Table) -> float:
    try:
        value = float(_compiled(formula)(**{**_FUNCTIONS, **table}))
    except Exception as error:  # A formula can raise anything.
        known = f"The names are the columns ({', '.join(table)}) and {', '.join(_FUNCTIONS)}"
        raise ValueError(f"the formula `{formula}` gives no number: {error}. {known}") from error
    if not math.isfinite(value):
        raise ValueError(f"the formula `{formula}` gives {value}")
    return value


@lru_cache(maxsize=256)
def _compiled(formula: str) -> Any:
    return _FORMULAS.compile_expression(formula, undefined_to_none=False)
