"""The page: the tabs, the progress of the job in hand, and the line of help."""

from importlib.resources import files

from nicegui import ui

from paystreak.explorer import (
    _associate,
    _classify,
    _cluster,
    _preprocess,
    _rank,
    _select,
    _visualize,
)
from paystreak.explorer._session import Session
from paystreak.explorer._widgets import box, light_button
from paystreak.explorer._words import _


def draw_page(session: Session) -> None:
    tabs = {
        "preprocess": (_("Preprocess"), _preprocess.draw),
        "rank": (_("Rank"), _rank.draw),
        "classify": (_("Classify"), _classify.draw),
        "cluster": (_("Cluster"), _cluster.draw),
        "associate": (_("Associate"), _associate.draw),
        "select": (_("Select"), _select.draw),
        "visualize": (_("Visualize"), _visualize.draw),
    }
    drawn, n_sent = session.changes["table"], len(session.downloads)

    @ui.refreshable
    def workspace() -> None:
        session.view["tab"] = name = str(chooser.value)
        if session.opened is None:
            _preprocess.draw_welcome(session)
        else:
            tabs[name][1](session, session.opened)

    @ui.refreshable
    def table_name() -> None:
        if opened := session.opened:
            size = _("{n:,} rows × {d:,} columns", n=len(opened.frame), d=len(opened.names))
            ui.label(opened.table.path.name).classes("file")
            ui.label(size).classes("soft")

    def follow() -> None:
        nonlocal drawn, n_sent
        session.poll()
        if drawn != session.changes["table"]:
            drawn = session.changes["table"]
            table_name.refresh()
            workspace.refresh()
        for number in range(n_sent, n_sent := len(session.downloads)):
            ui.download.from_url(f"/download/{number}")

    _dress()
    with ui.element("header").classes("top"):
        ui.label("Paystreak").classes("brand")
        chooser = ui.tabs(value=session.view.get("tab", "preprocess"), on_change=workspace.refresh)
        with chooser.props("no-caps dense"):
            for name, (label, _draw) in tabs.items():
                ui.tab(name, label)
        with box("bar end"):
            table_name()
            light_button("English" if _.is_chinese else "中文", _switch_language, "translate")
    with box("workspace"):
        workspace()
    with ui.element("footer").classes("bottom"):
        ui.label(_("Point at an option, or tab to it, to read about it here.")).classes("help")
        _progress_bar(session)
    ui.timer(0.1, follow)


def _dress() -> None:
    here = files(__package__)
    ui.colors(primary="#96600f", negative="#b42318")
    ui.add_head_html(
        f"<style>{(here / 'explorer.css').read_text('utf-8')}</style>"
        f"<script>{(here / 'explorer.js').read_text('utf-8')}"
        f"document.documentElement.lang = '{'zh-CN' if _.is_chinese else 'en'}';</script>"
    )


def _switch_language() -> None:
    _.is_chinese = not _.is_chinese
    ui.navigate.reload()


def _progress_bar(session: Session) -> None:
    def follow() -> None:
        strip.visible = (job := session.job) is not None
        if job is not None:
            label.text, bar.value = _.phrase(job.label) or _("Working"), job.share or 0
            if bar.props.get("indeterminate") != (job.share is None):
                bar.props["indeterminate"] = job.share is None
                bar.update()

    with box("bar progress") as strip:
        label = ui.label().props("role=status")
        bar = ui.linear_progress(show_value=False, size="8px").props("rounded instant-feedback")
        light_button(_("Cancel"), session.cancel)
    follow()
    ui.timer(0.1, follow)
