"""Messages between the window and its own worker processes. Nothing here is ever stored."""

import io
import pickle
from dataclasses import is_dataclass
from typing import Any, Protocol

import numpy as np

# Arrays travel in pieces: one large copy would hold the interpreter's lock, and so the window.
PIECE_BYTES = 1 << 20
Packet = list[Any]


class Pipe(Protocol):
    def send_bytes(self, buf: Any, /) -> None: ...
    def recv_bytes(self) -> bytes: ...
    def recv_bytes_into(self, buf: Any, /) -> int: ...
    def close(self) -> None: ...


class _Pickler(pickle.Pickler):
    def reducer_override(self, obj: Any) -> Any:
        """Copy a dataclass's attributes first: another thread may add a cached one meanwhile."""
        if not is_dataclass(type(obj)):
            return NotImplemented
        return tuple(part.copy() if type(part) is dict else part for part in obj.__reduce_ex__(5))


def pack(*message: object) -> Packet:
    head, buffers = io.BytesIO(), list[pickle.PickleBuffer]()
    _Pickler(head, protocol=5, buffer_callback=buffers.append).dump(message)
    return [head.getbuffer(), *(buffer.raw() for buffer in buffers)]


def unpack(packet: Packet) -> Any:
    return pickle.loads(packet[0], buffers=packet[1:])


def send(pipe: Pipe, packet: Packet) -> None:
    pipe.send_bytes(np.array([len(part) for part in packet], np.int64).tobytes())
    for part in packet:
        for start in range(0, len(part), PIECE_BYTES):
            pipe.send_bytes(part[start : start + PIECE_BYTES])


def receive(pipe: Pipe) -> Packet:
    sizes = np.frombuffer(pipe.recv_bytes(), np.int64)
    packet = [np.empty(size, np.uint8).data for size in sizes]
    for part in packet:
        for start in range(0, len(part), PIECE_BYTES):
            pipe.recv_bytes_into(part[start : start + PIECE_BYTES])
    return packet
