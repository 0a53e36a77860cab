"""A serial port as the link's wire."""

import errno
from contextlib import suppress

import serial

from bitpond.model import LinkError

from .transport import Wire


class Port(Wire):
    """Opens a port by name, for this program alone."""

    def __init__(self, name: str) -> None:
        self.name = name
        try:
            self._serial = serial.Serial(name, timeout=0.01, write_timeout=10, exclusive=True)
        except (OSError, ValueError) as error:
            raise LinkError(f"cannot open the port {name}: {_cause(error)}") from None
        with suppress(AttributeError, NotImplementedError, ValueError):  # not every driver has it
            self._serial.set_low_latency_mode(True)

    def set_baud(self, baud: int) -> None:
        """Change the rate."""
        try:
            self._serial.baudrate = baud
        except (OSError, ValueError) as error:
            raise LinkError(f"the port {self.name} cannot run at {baud:,} baud: {error}") from None
        self.seconds_per_byte = 10 / baud

    def write(self, data: bytes) -> None:
        try:
            self._serial.write(data)
        except OSError as error:
            raise self._lost(error) from None

    def read(self) -> bytes:
        try:
            return bytes(self._serial.read(self._serial.in_waiting or 1))
        except OSError as error:
            raise self._lost(error) from None

    def close(self) -> None:
        """Let other programs have the port."""
        self._serial.close()

    def _lost(self, error: OSError) -> LinkError:
        return LinkError(f"lost the port {self.name}: was the board unplugged? ({error})")


def _cause(error: Exception) -> str:
    return {
        errno.ENOENT: "there is no such device",
        errno.EACCES: "permission denied; on Linux, join the `dialout` group and log in again",
        errno.EAGAIN: "another program is using it",
        errno.EBUSY: "another program is using it",
    }.get(getattr(error, "errno", 0), str(error))
