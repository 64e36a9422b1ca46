"""Views of results: text, JSON, figures and the HTML report. Nothing here computes a result."""

from importlib import import_module
from typing import TYPE_CHECKING, Any

if TYPE_CHECKING:
    from paystreak.report._dendrogram import dendrogram_svg
    from paystreak.report._evaluation_text import evaluation_text
    from paystreak.report._model_text import model_text
    from paystreak.report._tree_picture import tree_dot, tree_svg

__all__ = ["dendrogram_svg", "evaluation_text", "model_text", "tree_dot", "tree_svg"]

# Loaded on first use, so that a command imports only the learners that it needs.
_HOMES = {
    "dendrogram_svg": "_dendrogram",
    "evaluation_text": "_evaluation_text",
    "model_text": "_model_text",
    "tree_dot": "_tree_picture",
    "tree_svg": "_tree_picture",
}


def __getattr__(name: str) -> Any:
    if name not in _HOMES:
        raise AttributeError(f"module {__name__!r} has no attribute {name!r}")
    return getattr(import_module(f"{__name__}.{_HOMES[name]}"), name)
