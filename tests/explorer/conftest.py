import io
import shlex
from contextlib import chdir, redirect_stdout

import pytest
from explorer.driving import FLAGS, User, explorer
from outside import chromium
from playwright.sync_api import sync_playwright
from typer.testing import CliRunner

from paystreak.cli import app


@pytest.fixture(scope="module")
def browser():
    with sync_playwright() as playwright:
        yield playwright.chromium.launch(executable_path=chromium(), args=FLAGS)


@pytest.fixture(scope="module")
def address(tmp_path_factory):
    with explorer(folder=tmp_path_factory.mktemp("explorer")) as printed:
        yield printed


@pytest.fixture
def user(browser, address):
    """No script of the page may fail, and no request may leave the server."""
    yield (someone := User(browser, address))
    someone.context.close()
    server = address.split("/")[2]
    # Plotly complains, harmlessly, if a chart is removed while it is being resized.
    assert [error for error in someone.errors if not error.startswith("Resize must")] == []
    assert {url.split("/")[2] for url in someone.requests if not url.startswith("data:")} == {
        server
    }


@pytest.fixture
def shell(tmp_path):
    """Run commands in the test's folder, and return what the last one prints."""

    def run(*lines):
        with chdir(tmp_path):
            results = [CliRunner().invoke(app, shlex.split(line)[1:]) for line in lines]
        assert [result.exit_code for result in results] == [0] * len(lines), results[-1].output
        return results[-1].stdout

    return run


@pytest.fixture
def python(tmp_path):
    """Run a script in the test's folder, and return what it prints and the names that it sets."""

    def run(script):
        with chdir(tmp_path), redirect_stdout(io.StringIO()) as printed:
            exec(script, names := {})
        return printed.getvalue(), names

    return run
