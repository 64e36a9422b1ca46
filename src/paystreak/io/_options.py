"""What a user can say about a file, in place of each guess."""

import codecs
from dataclasses import dataclass

from paystreak.core._errors import PaystreakError, check_choice, check_number, listing

_SEPARATOR_WORDS = {"tab": "\t", "\\t": "\t", "comma": ",", "semicolon": ";", "space": " "}


@dataclass(frozen=True)
class ReadOptions:
    """The keywords of `paystreak.read`, which describes them. None means "guess"."""

    encoding: str | None = None
    separator: str | None = None
    decimal: str | None = None
    header_row: int | None = None
    sheet: str | int | None = None
    day_first: bool | None = None
    missing: tuple[str, ...] = ()
    nominal: tuple[str, ...] = ()
    number: tuple[str, ...] = ()

    def __post_init__(self) -> None:
        if self.separator is not None:
            separator = _SEPARATOR_WORDS.get(self.separator, self.separator)
            if len(separator) != 1 or not separator.isascii() or separator in '"\r\n\0':
                raise PaystreakError(
                    f"The separator must be one ASCII character or 'tab'; it is {separator!r}."
                )
            object.__setattr__(self, "separator", separator)
        if self.decimal is not None:
            check_choice("The decimal mark", self.decimal, [".", ","])
        if self.header_row is not None:
            check_number("The header row", self.header_row, 0, whole=True)
        if both := set(self.nominal) & set(self.number):
            raise PaystreakError(f"{listing(sorted(both))} cannot be both nominal and a number.")
        try:
            codecs.lookup(self.encoding or "utf-8")
        except LookupError:
            raise PaystreakError(
                f"There is no encoding {self.encoding!r}. Try utf-8, cp1252, gb18030 or big5."
            ) from None
