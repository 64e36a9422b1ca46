"""An estimator's state as JSON and arrays, and back.

Reading is led by the type annotations of the estimator and of the dataclasses it holds. A file
therefore never names code to run: it can only fill in the fields that the classes declare.
"""

import dataclasses
import functools
import math
import types
import typing
from collections.abc import Callable
from typing import Any

import numpy as np
import pandas as pd

from paystreak.core._base import Estimator
from paystreak.core._catalogue import catalogue_name, estimator_class
from paystreak.core._schema import Array


def require(condition: object, complaint: str) -> None:
    """Check something that fitting always makes true, but a damaged model file might not."""
    if not condition:
        raise ValueError(complaint)


def to_json(value: Any, arrays: list[Array]) -> Any:
    """`value` as plain JSON data. Numeric arrays are appended to `arrays` and cited by number."""
    if isinstance(value, np.generic):
        value = value.item()
    if isinstance(value, float) and not math.isfinite(value):
        return {"float": str(value)}
    if value is None or isinstance(value, bool | int | float | str):
        return value
    if isinstance(value, list | tuple):
        return [to_json(item, arrays) for item in value]
    if isinstance(value, np.ndarray) and value.dtype.kind in "biuf":
        arrays.append(value)
        return {"array": len(arrays) - 1}
    if isinstance(value, np.ndarray):
        return {"objects": to_json(value.tolist(), arrays)}
    if isinstance(value, dict):
        return {"mapping": to_json(list(value.items()), arrays)}
    if isinstance(value, pd.DataFrame):
        return {"frame": to_json(list(value.to_dict("split").values()), arrays)}
    if isinstance(value, np.random.RandomState):
        return {"random_state": to_json(value.get_state(), arrays)}
    if dataclasses.is_dataclass(value):
        fields = {field.name: getattr(value, field.name) for field in dataclasses.fields(value)}
        return {"record": type(value).__name__, "fields": _each(fields, arrays)}
    return {
        "estimator": catalogue_name(value),
        "options": _each(value.get_params(deep=False), arrays),
        "state": _each(
            {n: vars(value)[n] for n in _hints(value.__class__) if n in vars(value)}, arrays
        ),
    }


def _each(values: dict[str, Any], arrays: list[Array]) -> dict[str, Any]:
    return {name: to_json(value, arrays) for name, value in values.items()}


def from_json(data: Any, hint: Any, array: Callable[[int], Array]) -> Any:
    """Rebuild a value of type `hint`. Data of another type raises ValueError or TypeError."""
    hint = getattr(hint, "__value__", hint)  # NumPy may declare NDArray as a type alias
    origin, arguments = typing.get_origin(hint), typing.get_args(hint)
    if origin in (typing.Union, types.UnionType):
        return from_json(data, _branch(data, arguments), array)
    if origin is typing.Literal:
        require(data in arguments, f"{data!r} is not one of {arguments}")
        return data
    if origin in (tuple, list):
        require(isinstance(data, list), "a list is expected")
        fixed = origin is tuple and arguments[-1] is not Ellipsis
        hints = arguments if fixed else arguments[:1] * len(data)
        return origin(from_json(*pair, array) for pair in zip(data, hints, strict=True))
    if dataclasses.is_dataclass(hint) and isinstance(hint, type):
        return hint(**_fields(data["fields"], hint, array))
    value = _untyped(data, array)
    expected = getattr(origin, "__value__", origin) or hint
    expected = typing.get_origin(expected) or expected
    if expected is not Any:
        allowed = (int, float) if expected is float else expected
        require(isinstance(value, allowed), f"a {type(value).__name__} is out of place")
    return value


def _branch(data: Any, choices: tuple[Any, ...]) -> Any:
    """The member of a union that `data` is meant as."""
    if data is None and type(None) in choices:
        return type(None)
    choices = tuple(choice for choice in choices if choice is not type(None))
    if len(choices) == 1:
        return choices[0]
    return {choice.__name__: choice for choice in choices}[data["record"]]


def _untyped(data: Any, array: Callable[[int], Array]) -> Any:
    match data:
        case list():
            return tuple(_untyped(item, array) for item in data)
        case {"float": str(text)}:
            return float(text)
        case {"array": int(number)}:
            return array(number)
        case {"objects": list(items)}:
            require(not any(isinstance(item, list) for item in items), "a label is a list")
            return np.fromiter((_untyped(item, array) for item in items), object, len(items))
        case {"mapping": list(pairs)}:
            return dict(_untyped(pairs, array))
        case {"frame": list(parts)}:
            index, columns, rows = map(list, _untyped(parts, array))
            return pd.DataFrame(rows, index, columns)
        case {"random_state": list(state)}:
            random = np.random.RandomState()
            random.set_state(_untyped(state, array))
            return random
        case {"estimator": str(name), "options": dict(options), "state": dict(state)}:
            cls = estimator_class(name)
            estimator: Estimator = cls(**{n: _untyped(item, array) for n, item in options.items()})
            if state:
                estimator.__dict__.update(_fields(state, cls, array))
                estimator._check_options()
                require(estimator._schema.is_sound(), "a column or a level is named twice")
                require(estimator._is_consistent(), f"the parts of its {name} do not agree")
            return estimator
    require(not isinstance(data, dict), "an entry is of no known kind")
    return data


def _fields(data: Any, cls: type, array: Callable[[int], Array]) -> dict[str, Any]:
    hints = _hints(cls)
    require(set(data) == set(hints), f"its {cls.__name__} has other fields than expected")
    return {name: from_json(data[name], hint, array) for name, hint in hints.items()}


@functools.cache
def _hints(cls: Any) -> dict[str, Any]:
    """The instance attributes that Paystreak's own classes annotate on `cls`."""
    ours = [base for base in reversed(cls.__mro__) if base.__module__.startswith("paystreak.")]
    names = [name for base in ours for name in base.__annotations__]
    hints = typing.get_type_hints(cls)
    return {n: hints[n] for n in names if typing.get_origin(hints[n]) is not typing.ClassVar}
