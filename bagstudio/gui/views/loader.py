"""Short work for a view, such as decoding an image, done off the window's thread."""

import threading
from collections import OrderedDict
from collections.abc import Callable, Hashable
from queue import SimpleQueue
from typing import Any, Generic, TypeVar

from PySide6.QtCore import QObject, QTimer, Signal

from bagstudio.core.errors import BagstudioError

T = TypeVar("T")


class Loader(QObject):
    """Runs requests on one thread, the newest first, because that is what is on screen.

    The work must hold no widget. The thread never touches Qt objects of the window: a timer
    collects its results, so a view may be destroyed at any moment. It ends when it is idle.
    """

    done = Signal(object, object)
    """The request's key and its result, or the ``BagstudioError`` that it raised."""

    def __init__(self, parent: QObject, limit: int = 400) -> None:
        super().__init__(parent)
        self._queue = _Queue(limit)
        self._asked: set[Hashable] = set()
        self._epoch = 0
        self._timer = QTimer(self, interval=4)
        self._timer.timeout.connect(self._collect)
        self.destroyed.connect(self._queue.drop)

    @property
    def busy(self) -> bool:
        return bool(self._asked)

    def ask(self, key: Hashable, work: Callable[[], Any]) -> None:
        """Do the work soon, unless the same key is already being worked on."""
        key = self._epoch, key
        if key in self._asked:
            self._queue.hurry(key)
            return
        self._asked.add(key)
        self._asked.difference_update(self._queue.put(key, work))
        if not self._timer.isActive():
            self._timer.start()

    def clear(self) -> None:
        """Forget the requests that have not started."""
        self._asked.difference_update(self._queue.drop())

    def reset(self) -> None:
        """Forget all requests: the result of one that has started is not delivered either."""
        self._epoch += 1
        self.clear()

    def _collect(self) -> None:
        for _ in range(self._queue.results.qsize()):
            (epoch, key), result = self._queue.results.get()
            self._asked.discard((epoch, key))
            if isinstance(result, Exception) and not isinstance(result, BagstudioError):
                raise result
            if epoch == self._epoch:
                self.done.emit(key, result)
        if not self._asked:
            self._timer.stop()


class _Queue:
    def __init__(self, limit: int) -> None:
        self.results: SimpleQueue[tuple[Any, Any]] = SimpleQueue()
        self._waiting: OrderedDict[Hashable, Callable[[], Any]] = OrderedDict()
        self._lock = threading.Lock()
        self._running = False
        self._limit = limit

    def put(self, key: Hashable, work: Callable[[], Any]) -> list[Hashable]:
        """Add a request, and give the oldest ones that made room for it."""
        with self._lock:
            self._waiting[key] = work
            excess = range(len(self._waiting) - self._limit)
            dropped = [self._waiting.popitem(last=False)[0] for _ in excess]
            if not self._running:
                self._running = True
                threading.Thread(target=self._serve, name="view loader").start()
        return dropped

    def hurry(self, key: Hashable) -> None:
        with self._lock:
            if key in self._waiting:
                self._waiting.move_to_end(key)

    def drop(self) -> list[Hashable]:
        with self._lock:
            dropped = list(self._waiting)
            self._waiting.clear()
        return dropped

    def _serve(self) -> None:
        while True:
            with self._lock:
                if not self._waiting:
                    self._running = False
                    return
                key, work = self._waiting.popitem()
            try:
                self.results.put((key, work()))
            except Exception as error:
                self.results.put((key, error))


class Recent(Generic[T]):
    """The last ``limit`` things used, by key."""

    def __init__(self, limit: int) -> None:
        self._items: OrderedDict[Hashable, T] = OrderedDict()
        self._limit = limit

    def get(self, key: Hashable) -> T | None:
        if key in self._items:
            self._items.move_to_end(key)
        return self._items.get(key)

    def put(self, key: Hashable, item: T) -> None:
        self._items[key] = item
        self._items.move_to_end(key)
        if len(self._items) > self._limit:
            self._items.popitem(last=False)

    def clear(self) -> None:
        self._items.clear()
