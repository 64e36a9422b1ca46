"""The Explorer's words, in English or Simplified Chinese. The English is the key."""

import tomllib
from dataclasses import dataclass
from importlib.resources import files

CHINESE: dict[str, str] = tomllib.loads((files(__package__) / "zh.toml").read_text("utf-8"))


@dataclass
class Words:
    """The server has one user, and so one language."""

    is_chinese: bool | None = None

    def guess(self, accepted: str) -> None:
        """Start in the browser's language."""
        if self.is_chinese is None:
            self.is_chinese = accepted.lower().startswith("zh")

    def __call__(self, text: str, **facts: object) -> str:
        words = CHINESE.get(text, text) if self.is_chinese else text
        return words.format(**facts) if facts else words

    def phrase(self, text: str) -> str:
        """For a task such as ``Reading a.csv``, of which only the first word is ours."""
        verb, _, rest = text.partition(" ")
        return self(text) if text in CHINESE else f"{self(verb)} {rest}".strip()


_ = Words()
