"""Costly results, kept so that tuning can try many settings on one query."""

from collections.abc import Callable, Hashable
from typing import Any, TypeVar
from weakref import WeakKeyDictionary

from tercet.store.snapshot import Snapshot

T = TypeVar("T")

_MOST = 2048
_memos: WeakKeyDictionary[Snapshot, dict[Hashable, Any]] = WeakKeyDictionary()


def remembered(snapshot: Snapshot, key: Hashable, compute: Callable[[], T]) -> T:
    """`compute()`, which must depend on the snapshot and the key alone."""
    memo = _memos.setdefault(snapshot, {})
    try:
        value: T = memo[key]
    except KeyError:
        if len(memo) >= _MOST:
            memo.clear()
        value = memo[key] = compute()
    return value
