"""The errors and warnings that users are meant to read, and help with wording them."""

import difflib
import math
import numbers
from collections.abc import Iterable, Iterator, Sequence
from contextlib import contextmanager


class PaystreakError(ValueError):
    """A mistake in the input or the options. The message names the cause and the remedy."""


class PaystreakWarning(UserWarning):
    """Something in the data that the result may suffer from."""


@contextmanager
def needing_extra(extra: str, feature: str) -> Iterator[None]:
    """For imports that only an extra provides."""
    try:
        yield
    except ImportError as error:
        raise PaystreakError(
            f"{feature} needs the extra {extra!r} ({error}). To add it, run: "
            f'python -m pip install "paystreak[{extra}]"'
        ) from error


def listing(items: Iterable[object], most: int = 8) -> str:
    """Quote the first few items and count the rest."""
    texts = [repr(str(item)) for item in items]
    rest = f" and {len(texts) - most:,} more" if len(texts) > most else ""
    return ", ".join(texts[:most]) + rest


def counted(count: float, noun: str) -> str:
    """``1 row`` or ``1,200 rows``."""
    return f"{count:,.0f} {noun}{'' if count == 1 else 's'}"


def suggestion(name: str, known: Iterable[str]) -> str:
    """A sentence that offers the nearest known name, or else lists the known ones."""
    by_lower = {option.lower(): option for option in known}
    nearest = difflib.get_close_matches(name.lower(), by_lower, n=1)
    if nearest:
        return f"Did you mean {by_lower[nearest[0]]!r}?"
    return f"Choose from {listing(by_lower.values(), 12)}."


def check_choice(option: str, value: object, choices: Sequence[str]) -> None:
    """Refuse an option's value unless it is one of `choices`."""
    if value not in choices:
        raise PaystreakError(f"{option} cannot be {value!r}. {suggestion(str(value), choices)}")


def check_number(
    option: str,
    value: object,
    least: float = -math.inf,
    most: float = math.inf,
    *,
    whole: bool = False,
    strict: bool = False,
) -> None:
    """Refuse an option's value unless it is a finite number in range; `strict` bars the ends."""
    if isinstance(value, numbers.Integral if whole else numbers.Real):
        number = float(value)
        if math.isfinite(number) and (least < number < most if strict else least <= number <= most):
            return
    words = ("above", "below") if strict else ("at least", "at most")
    ends = [
        f"{w} {end:,}" for w, end in zip(words, (least, most), strict=True) if math.isfinite(end)
    ]
    wanted = ", ".join(["a whole number" if whole else "a number", *ends])
    raise PaystreakError(f"{option} must be {wanted}; it is {value!r}.")


def check_flag(option: str, value: object) -> None:
    """Refuse an option's value unless it is true or false."""
    if value not in (True, False):
        raise PaystreakError(f"{option} must be true or false; it is {value!r}.")


def check_seed(value: object) -> None:
    """Refuse a `random_state` that scikit-learn would."""
    if value is not None and not hasattr(value, "randint"):
        check_number("random_state", value, 0, 2**32 - 1, whole=True)
