"""Fields whose values the session keeps, each with its help and a place for its error."""

import re
from collections.abc import Callable, Mapping, Sequence
from typing import Any

from nicegui import ui

from paystreak.explorer._session import Session

#: A message about an option names it about this early.
_OPENING = 48


class Form:
    """Fields are keyed by the names that the library's messages call them."""

    def __init__(self, session: Session, name: str) -> None:
        self.session, self.name, self.values = session, name, session.forms[name]
        self._fields: dict[str, Any] = {}
        self._action: Callable[[], object] = lambda: None
        self._complaint: ui.label | None = None
        self._error = ""
        ui.timer(0.1, self._show_error)

    def choice(
        self,
        key: str,
        label: str,
        help: str,
        options: Sequence[Any] | Mapping[Any, str],
        default: Any = None,
        *,
        then: Callable[[], object] | None = None,
        values: dict[str, Any] | None = None,
    ) -> ui.select:
        """With no default, nothing may be chosen. With a list as default, several may."""
        values, several = self.values if values is None else values, isinstance(default, list)
        value = values.get(key, default)
        if several:
            value = [item for item in value if item in options]
        elif value is not None and value not in options:
            value = default
        select = ui.select(
            dict(options) if isinstance(options, Mapping) else list(options),
            label=label,
            value=value,
            multiple=several,
            clearable=default is None,
            with_input=len(options) > 12,
        )
        select.props("options-dense" + " use-chips" * several)
        return self._add(key, select, help, values, then)

    def number(self, key: str, label: str, help: str, default: float | None = None) -> ui.number:
        box = ui.number(label, value=self.values.get(key, default)).props("step=any")
        return self._add(key, box, help, self.values, None)

    def text(self, key: str, label: str, help: str, hint: str = "") -> ui.input:
        box = ui.input(label, value=self.values.get(key, ""), placeholder=hint or None)
        return self._add(key, box.props("stack-label" * bool(hint)), help, self.values, None)

    def flag(self, key: str, label: str, help: str, default: bool = False) -> ui.checkbox:
        box = ui.checkbox(label, value=self.values.get(key, default))
        return self._add(key, box, help, self.values, None)

    def button(
        self,
        label: str,
        action: Callable[[], object],
        icon: str | None = None,
        *,
        shows_errors: bool = True,
    ) -> None:
        """The form's main button, which Enter in a field also presses."""
        self._action = action
        if shows_errors:
            self.complaints()
        button = ui.button(label, on_click=action, icon=icon).props("unelevated no-caps")
        button.bind_enabled_from(self.session, "job", lambda job: job is None)

    def complaints(self) -> None:
        """Errors that name no field go here."""
        self._complaint = ui.label().classes("complaint").props("role=alert")

    def given(self, *keys: str) -> dict[str, Any]:
        """The values of those of `keys` that are in sight and filled in, as the library wants."""
        shown = {key: field for key, field in self._fields.items() if not field.is_deleted}
        found = {key: shown[key].value for key in keys or shown if key in shown}
        return {key: _plain(value) for key, value in found.items() if value not in (None, "", [])}

    def _add(
        self,
        key: str,
        field: Any,
        help: str,
        values: dict[str, Any],
        then: Callable[[], object] | None,
    ) -> Any:
        def keep() -> None:
            values[key] = field.value
            if then is not None:
                then()

        values[key], self._fields[key] = field.value, field
        field.on_value_change(keep).props("dense")
        field.props["aria-description"] = help
        if not isinstance(field, ui.checkbox):
            field.props("outlined hide-bottom-space no-error-icon")
        if isinstance(field, ui.input | ui.number):
            field.on("keydown.enter", lambda: self._action())
        return field

    def _show_error(self) -> None:
        message = self.session.errors.get(self.name, "")
        if message == self._error:
            return
        self._error, blamed = message, self._blamed(message)
        for key, field in self._fields.items():
            if not field.is_deleted and not isinstance(field, ui.checkbox):
                field.props.update({"error": key == blamed, "error-message": message})
                field.update()
        if self._complaint is not None:
            self._complaint.text = "" if blamed else message

    def _blamed(self, message: str) -> str | None:
        """The field that the message names first. An empty one must be its very first word."""
        found = []
        for key, field in self._fields.items():
            name = re.escape(key.rpartition(".")[2]).replace("_", "[-_ ]")
            mention = re.search(rf"(?<![a-z']){name}(?![a-z_'])", message[:_OPENING], re.IGNORECASE)
            if mention and not field.is_deleted and not isinstance(field, ui.checkbox):
                is_empty = field.value in (None, "", [])
                if not is_empty or message[: mention.start()] in ("", "--"):
                    found.append((mention.start(), is_empty, key))
        return min(found)[2] if found else None


def _plain(value: Any) -> Any:
    if isinstance(value, float) and value.is_integer():
        return int(value)
    return tuple(value) if isinstance(value, list) else value
