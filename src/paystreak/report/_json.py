"""Results as JSON."""

import json
import math
from pathlib import Path
from typing import Any


def as_json(data: Any, *, ascii_only: bool = True) -> str:
    """Strict JSON, in which a figure that is undefined is null."""

    def plain(value: Any) -> Any:
        if isinstance(value, dict):
            return {key: plain(item) for key, item in value.items()}
        if isinstance(value, list | tuple):
            return [plain(item) for item in value]
        if isinstance(value, float) and not math.isfinite(value):
            return None
        return str(value) if isinstance(value, Path) else value

    return json.dumps(plain(data), indent=2, ensure_ascii=ascii_only)
