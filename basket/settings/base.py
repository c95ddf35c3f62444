"""The base of all settings: unknown keys and wrong values are errors that name the setting."""

import re
from collections.abc import Callable, Iterable, Mapping
from dataclasses import dataclass, fields
from typing import Any, Literal, Self, get_args, get_origin

import msgspec

from basket.errors import SettingError, unknown

_KINDS = {
    "int": "a whole number",
    "float": "a number",
    "str": "text, in quotes",
    "bool": "true or false",
    "array": "a list",
}


@dataclass(frozen=True, kw_only=True)
class Settings:
    """A field's docstring is its flag's help. `__post_init__` checks ranges and raises `SettingError`."""

    def __post_init__(self) -> None:
        """Ends the chain of `super()` calls, however settings are combined."""

    def check_at_least(self, lowest: int, *names: str) -> None:
        self._check(names, lambda value: value >= lowest, f"{lowest} or more")

    def check_share(self, *names: str) -> None:
        self._check(names, lambda value: 0 <= value <= 1, "a share from 0 to 1, such as 0.5 for 50%")

    def check_days(self, *names: str) -> None:
        self._check(names, lambda value: value > 0, "a number of days above 0")

    def _check(self, names: Iterable[str], is_valid: Callable[[Any], bool], wanted: str) -> None:
        for name in names:
            if (value := getattr(self, name)) is not None and not is_valid(value):
                shown = f"{value:g}" if isinstance(value, float) else value
                raise SettingError(f"{name} is {shown}; give {wanted}.")

    @classmethod
    def of(cls, options: Mapping[str, Any]) -> Self:
        """Check a caller's keywords against the fields and their types."""
        known = cls.__dataclass_fields__
        for name in options:
            if name not in known:
                raise unknown("setting", name, list(known))
        given = [known[name] for name in options]
        for field in given:
            choices = get_args(field.type) if get_origin(field.type) is Literal else ()
            if choices and options.get(field.name, choices[0]) not in choices:
                raise unknown(field.name, options[field.name], choices)
        values = msgspec.to_builtins(dict(options), enc_hook=_plain)
        for field in given:
            value = values.get(field.name)
            if field.type in (int, int | None) and isinstance(value, float) and value.is_integer():
                values[field.name] = int(value)  # as in max_rows=1e8
        try:
            return msgspec.convert(values, cls)
        except msgspec.ValidationError as error:
            if isinstance(error.__cause__, SettingError):
                raise error.__cause__ from None
            problem, _, name = str(error).partition(" - at `$.")
            raise SettingError(f"The setting {name.rstrip('`')} is wrong: {_in_words(problem)}.") from None

    def options(self) -> dict[str, Any]:
        """The keywords that give these settings."""
        return {field.name: getattr(self, field.name) for field in fields(self)}


def _in_words(problem: str) -> str:
    """msgspec says "Expected `int | null`, got `float`". The value stays unsaid, as it may be a secret."""
    expected = re.match(r"Expected `(\w+)(?: \| null)?`, got", problem)
    return f"give {_KINDS[expected[1]]}" if expected and expected[1] in _KINDS else problem


def _plain(value: Any) -> Any:
    """NumPy and polars values as Python's own; a path, or anything else, as its text."""
    for method in ("tolist", "to_list"):
        if hasattr(value, method):
            return getattr(value, method)()
    return str(value)
