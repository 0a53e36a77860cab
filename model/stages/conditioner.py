"""What every stage that stands in front of a whole core says about itself."""

from bitpond.model.base.spec import Spec


class Conditioner(Spec):
    """Makes one row, of `words` words of `bits` bits, from every `rows_per_step` rows.

    Rows count from a sequence's start, and its last row always makes one. A step carries the marks
    of all its rows.
    """

    @property
    def rows_per_step(self) -> int:
        """How many rows go in for each that comes out."""
        return 1

    def taken(self, words: int, bits: int) -> tuple[int, int]:
        """The words and bits of the rows that go in."""
        return words, bits

    def clocks(self, words: int) -> int:
        """About how long a row that goes in takes."""
        raise NotImplementedError

    def most_clocks(self, words: int) -> int:
        """More than any one row takes, if its step is taken at once."""
        return 4 * self.clocks(words)

    def cells(self, words: int) -> float:
        """About how many logic cells it takes."""
        raise NotImplementedError

    def memories(self) -> tuple[tuple[int, int], ...]:
        """The width and depth of each RAM that it takes."""
        return ()
