"""Turning series that lie one after another into rows, a square tile at a time."""

from typing import Any

from llvmlite import ir
from numba import types
from numba.extending import intrinsic

from .jit import borrowing
from .spec import Ints

TILE = 16


@borrowing
def gather_rows(memory: Ints, starts: Ints, rows: Ints) -> None:
    """rows[t, n] = memory[starts[n] + t], for 16-bit words and at least a tile each way."""
    count, width = rows.shape
    for column in range(0, width, TILE):
        n = min(column, width - TILE)
        for row in range(0, count, TILE):
            t = min(row, count - TILE)
            _tile(memory, starts, n, t, rows, width)  # type: ignore[call-arg]


@intrinsic
def _tile(context: Any, memory: Any, starts: Any, n: Any, t: Any, rows: Any, width: Any) -> Any:
    """Numba would move each word on its own, which takes longer than computing it."""

    def emit(context: Any, builder: Any, signature: Any, arguments: Any) -> None:
        memory, starts, rows = (
            context.make_array(signature.args[k])(context, builder, arguments[k]).data
            for k in (0, 1, 4)
        )
        n, t, width, index = arguments[2], arguments[3], arguments[5], ir.IntType(64)
        vector, mask = (ir.VectorType(ir.IntType(bits), TILE) for bits in (16, 32))

        def place(array: Any, offset: Any) -> Any:
            return builder.bitcast(builder.gep(array, [offset]), vector.as_pointer())

        tile = []
        for k in range(TILE):
            start = builder.zext(
                builder.load(builder.gep(starts, [builder.add(n, index(k))])), index
            )
            tile.append(builder.load(place(memory, builder.add(start, t)), align=2))
        zips = [
            mask([half + k // 2 + k % 2 * TILE for k in range(TILE)]) for half in (0, TILE // 2)
        ]
        for _ in range(TILE.bit_length() - 1):
            pairs = zip(tile, tile[TILE // 2 :], strict=False)
            tile = [builder.shuffle_vector(a, b, order) for a, b in pairs for order in zips]
        for k, row in enumerate(tile):
            offset = builder.add(builder.mul(builder.add(t, index(k)), width), n)
            builder.store(row, place(rows, offset), align=2)

    return types.void(memory, starts, n, t, rows, width), emit
