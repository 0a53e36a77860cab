"""Other systems' habits, simulated."""

import io
from contextlib import contextmanager
from unittest import mock


@contextmanager
def windows_text_files():
    """Files that are opened for text get CRLF, unless the caller says otherwise."""
    usual = io.open

    def opened(file, mode="r", buffering=-1, encoding=None, errors=None, newline=None, **more):
        if newline is None and not {"b", "r"} & set(mode):
            newline = "\r\n"
        return usual(file, mode, buffering, encoding, errors, newline, **more)

    with mock.patch("io.open", opened), mock.patch("builtins.open", opened):
        yield
