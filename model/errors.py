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
