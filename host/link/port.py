"""A serial port as the link's wire."""

import errno
from contextlib import suppress

import serial

from bitpond.model import LinkError

from .transport import Wire

PIECE_BYTES = 1024
"""The most to write between reads. Replies keep coming while a write blocks, and an FT231X and
Linux together hold only 4.5 kB of them."""


class BaudRefused(LinkError):
    """The port cannot run at a rate."""


class Port(Wire):
    """Opens a port by name or by one of pyserial's URLs, for this program alone."""

    def __init__(self, name: str) -> None:
        self.name, self._arrived = name, b""
        scheme = name.lower().partition("://")[0]
        # A socket only says whether anything is waiting, so it is asked for plenty, briefly.
        self._least_read, timeout = (1 << 16, 0.002) if scheme == "socket" else (1, 0.01)
        patience = None if scheme == "rfc2217" else 10  # it refuses a time-out, and has its own
        try:
            self._serial = serial.serial_for_url(
                name, timeout=timeout, write_timeout=patience, exclusive=True
            )
        except Exception as error:  # each URL's handler fails in its own way
            raise LinkError(f"cannot open the port {name}: {_cause(error)}") from None
        with suppress(AttributeError, NotImplementedError, ValueError):  # not every driver has it
            self._serial.set_low_latency_mode(True)

    def set_baud(self, baud: int) -> None:
        """Change the rate."""
        try:
            self._serial.baudrate = baud
        except Exception as error:  # each system refuses with an error of another type
            raise BaudRefused(
                f"the port {self.name} cannot run at {baud:,} baud: {error}"
            ) from None
        self.seconds_per_byte = 10 / baud

    def write(self, data: bytes) -> None:
        try:
            for start in range(0, len(data), PIECE_BYTES):
                if start:
                    self._arrived += self._serial.read(self._serial.in_waiting)
                self._serial.write(data[start : start + PIECE_BYTES])
        except OSError as error:
            raise self._lost(error) from None

    def read(self) -> bytes:
        arrived, self._arrived = self._arrived, b""
        try:
            least = 0 if arrived else self._least_read
            return arrived + self._serial.read(max(self._serial.in_waiting, least))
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
