"""Budgets as the command line writes them: `steps=20`."""

from pydantic import ValidationError

from holdfire.core.errors import InvalidInputError
from holdfire.core.text import suggestion
from holdfire.core.usage import Budget


def parse_budget(option: str, written: list[str] | None) -> Budget | None:
    limits = {}
    for item in written or ():
        name, _, value = (part.strip() for part in item.partition("="))
        if name not in Budget.model_fields:
            raise InvalidInputError(f"{option} {item}: there is no such budget.", suggestion(name, Budget.model_fields))
        try:
            Budget.model_validate({name: value})
        except ValidationError as error:
            cause = f"{option} {item}: {error.errors()[0]['msg']}."
            raise InvalidInputError(cause, f"Write one plain number, such as {option} {name}=20.") from error
        limits[name] = value
    return Budget.model_validate(limits) if limits else None
