"""Errors that users are meant to read: one line that names the cause."""


class BitpondError(Exception):
    """Something went wrong that the user can put right."""


class InputError(BitpondError, ValueError):
    """A file, array or setting that bitpond cannot use."""


class ToolError(BitpondError):
    """A simulator, compiler, synthesis tool or programmer is missing or has failed."""


class LinkError(BitpondError):
    """The board does not answer, was reset, or holds another design."""


class ClippingWarning(UserWarning):
    """Samples lay outside a design's input range and were saturated."""


class WildValueWarning(UserWarning):
    """Values far outside all the rest were left out of training."""


class MissingExtra(ToolError):
    """A package that the default install leaves out is needed."""

    def __init__(self, package: str, extra: str) -> None:
        super().__init__(f"this needs {package}: {install_command(extra)}")


def install_command(extra: str = "") -> str:
    """How to install bitpond with an optional part."""
    target = f'".[{extra}]"' if extra else "."
    return f"in a bitpond checkout, run `pip install {target}`"
