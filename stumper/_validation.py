"""Turns pydantic's findings into sentences."""

from difflib import get_close_matches
from typing import TypeVar

from pydantic import BaseModel, ValidationError

from stumper._errors import InputError

Model = TypeVar("Model", bound=BaseModel)


def validate(model: type[Model], value: object, where: str = "") -> Model:
    try:
        return model.model_validate(value)
    except ValidationError as error:
        raise InputError(f"{where}: " * bool(where) + _describe(model, error)) from None


def _describe(model: type[BaseModel], error: ValidationError) -> str:
    sentences = []
    for fault in error.errors()[:5]:
        field = ".".join(str(part + 1 if isinstance(part, int) else part) for part in fault["loc"])
        if fault["type"] == "extra_forbidden":
            close = get_close_matches(field.lower(), model.model_fields, n=1)
            sentences.append(f"unknown field {field!r}" + (f" (did you mean {close[0]!r}?)" if close else ""))
        elif fault["type"] == "missing":
            sentences.append(f"{field!r} is missing")
        elif fault["type"] == "value_error":
            sentences.append(f"{field}: " * bool(field) + fault["msg"].removeprefix("Value error, "))
        else:
            expected = "should be an object" if fault["type"] == "model_type" else fault["msg"]
            sentences.append(f"{field} {expected.removeprefix('Input ')}, not {fault['input']!r:.60}".strip())
    return "; ".join(sentences)
