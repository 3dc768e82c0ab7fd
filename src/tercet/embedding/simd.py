"""A small language for vector loops, which Numba kernels call like functions.

LLVM will not keep a tile of a matrix product in registers when given scalar loops. A `routine`
is a Python function that runs once, at compile time, and emits the loop in LLVM's portable vector
types: a `for` over `code.range` becomes a machine loop, and any other `for` is unrolled.
"""

from collections.abc import Callable, Iterator, Sequence
from typing import Any, TypeAlias

from llvmlite import ir
from numba import types
from numba.core import cgutils
from numba.extending import intrinsic

LANES = 8

_FLOAT, _INT32, _INT64 = ir.FloatType(), ir.IntType(32), ir.IntType(64)
_VECTOR = ir.VectorType(_FLOAT, LANES)
_FUSABLE = ("contract",)  # allows fused multiply-adds, and keeps NaN visible

Operand: TypeAlias = "Value | float"


class Value:
    """A run-time integer, float or vector of floats."""

    def __init__(self, builder: Any, raw: Any) -> None:
        self.builder = builder
        self.raw = raw

    def _like(self, other: Operand) -> Any:
        if isinstance(other, Value):
            return other.raw
        return self.raw.type([other] * LANES if self.raw.type == _VECTOR else other)

    def _apply(self, operation: str, other: Operand) -> "Value":
        if self.raw.type == _INT64:
            raw = getattr(self.builder, operation)(self.raw, self._like(other))
        else:
            emit = getattr(self.builder, f"f{operation}")
            raw = emit(self.raw, self._like(other), flags=_FUSABLE)
        return Value(self.builder, raw)

    def __add__(self, other: Operand) -> "Value":
        return self._apply("add", other)

    def __sub__(self, other: Operand) -> "Value":
        return self._apply("sub", other)

    def __mul__(self, other: Operand) -> "Value":
        return self._apply("mul", other)

    def __truediv__(self, other: Operand) -> "Value":
        return self._apply("div", other)

    def __abs__(self) -> "Value":
        return self.below(0, self * -1, self)

    def below(self, limit: Operand, then: Operand, otherwise: Operand) -> "Value":
        """Lane by lane, `then if self < limit else otherwise`."""
        test = self.builder.fcmp_ordered("<", self.raw, self._like(limit))
        return Value(self.builder, self.builder.select(test, *map(self._like, (then, otherwise))))

    def shuffle(self, other: "Value", lanes: Sequence[int]) -> "Value":
        """A vector of the chosen lanes, where those of `other` are numbered after our own."""
        mask = ir.VectorType(_INT32, LANES)(list(lanes))
        return Value(self.builder, self.builder.shuffle_vector(self.raw, other.raw, mask))

    def spread(self) -> "Value":
        """A float, copied to every lane."""
        lone = Value(self.builder, self.builder.insert_element(_VECTOR(None), self.raw, _INT32(0)))
        return lone.shuffle(lone, [0] * LANES)


class Memory:
    """The items of a contiguous array, without bounds checks."""

    def __init__(self, builder: Any, pointer: Any) -> None:
        self._builder = builder
        self._pointer = pointer

    def _at(self, index: Value | int) -> Any:
        offset = index.raw if isinstance(index, Value) else _INT64(index)
        return self._builder.gep(self._pointer, [offset], inbounds=True)

    def _vector_at(self, index: Value | int) -> Any:
        return self._builder.bitcast(self._at(index), _VECTOR.as_pointer())

    def __add__(self, index: Value | int) -> "Memory":
        return Memory(self._builder, self._at(index))

    def __getitem__(self, index: Value | int) -> Value:
        return Value(self._builder, self._builder.load(self._at(index)))

    def row(self, index: Value | int) -> "Memory":
        """The floats at the address that this item holds."""
        return Memory(self._builder, self._builder.inttoptr(self[index].raw, _FLOAT.as_pointer()))

    def load(self, index: Value | int) -> Value:
        return Value(self._builder, self._builder.load(self._vector_at(index), align=4))

    def store(self, index: Value | int, vector: Value) -> None:
        self._builder.store(vector.raw, self._vector_at(index), align=4)

    def prefetch(self, index: Value | int) -> None:
        """Start to fetch a cache line that will soon be written."""
        pointer = self._builder.bitcast(self._at(index), cgutils.voidptr_t)
        signature = ir.FunctionType(ir.VoidType(), [pointer.type, _INT32, _INT32, _INT32])
        hint = cgutils.get_or_insert_function(self._builder.module, signature, "llvm.prefetch.p0")
        self._builder.call(hint, [pointer, _INT32(1), _INT32(3), _INT32(1)])


class Register:
    """A vector that is carried from one turn of a loop to the next."""

    def __init__(self, start: Value) -> None:
        self._builder = start.builder
        self._slot = cgutils.alloca_once(start.builder, _VECTOR)
        self.set(start)

    @property
    def value(self) -> Value:
        return Value(self._builder, self._builder.load(self._slot))

    def set(self, vector: Value) -> None:
        self._builder.store(vector.raw, self._slot)

    def add(self, vector: Value) -> None:
        self.set(self.value + vector)


class Code:
    """The control flow of a routine."""

    def __init__(self, builder: Any) -> None:
        self._builder = builder
        self.zeros = Value(builder, _VECTOR([0.0] * LANES))

    def range(self, stop: Value, step: int = 1) -> Iterator[Value]:
        with cgutils.for_range_slice(self._builder, _INT64(0), stop.raw, _INT64(step)) as loop:
            yield Value(self._builder, loop[0])

    def either(self, flag: Value) -> Iterator[bool]:
        """Emit the body once for each value of a run-time flag, and branch between the two."""
        with self._builder.if_else(flag.raw) as branches:
            for case, branch in zip((True, False), branches, strict=True):
                with branch:
                    yield case

    def totals(self, registers: Sequence[Register]) -> Value:
        """A vector whose lane i is the sum of the lanes of register i."""
        vectors = [register.value for register in registers]
        vectors += [self.zeros] * (LANES - len(vectors))
        # Neighbours are added within 128-bit halves first, where shuffles are cheapest.
        neighbours = ([0, 2, 8, 10, 4, 6, 12, 14], [1, 3, 9, 11, 5, 7, 13, 15])
        halves = ([0, 1, 2, 3, 8, 9, 10, 11], [4, 5, 6, 7, 12, 13, 14, 15])
        for left, right in (neighbours, neighbours, halves):
            pairs = zip(vectors[::2], vectors[1::2], strict=True)
            vectors = [a.shuffle(b, left) + a.shuffle(b, right) for a, b in pairs]
        return vectors[0]


def routine(emit: Callable[..., None]) -> Callable[..., None]:
    """Make `emit(code, ...)` callable from a kernel: arrays arrive as Memory, scalars as Value."""

    def generate(context: Any, builder: Any, signature: Any, packed: Any) -> Any:
        arguments: list[Memory | Value] = []
        for kind, raw in zip(
            signature.args[0], cgutils.unpack_tuple(builder, packed[0]), strict=True
        ):
            if isinstance(kind, types.Array):
                arguments.append(
                    Memory(builder, context.make_array(kind)(context, builder, raw).data)
                )
            else:
                arguments.append(Value(builder, raw))
        emit(Code(builder), *arguments)
        return context.get_dummy_value()

    def declare(context: Any, *arguments: Any) -> Any:
        return types.void(types.StarArgTuple.from_types(arguments)), generate

    return intrinsic(declare)  # type: ignore[no-any-return]
