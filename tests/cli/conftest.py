"""What the tests of the `vkt` command share."""

import pytest

from vkt._cli import main


@pytest.fixture
def command(capsys):
    """Runs the command in this process, and returns its status, its output and its errors."""

    def call(*words):
        try:
            status = main([str(word) for word in words])
        except SystemExit as stop:
            status = stop.code
        return status, *capsys.readouterr()

    return call
