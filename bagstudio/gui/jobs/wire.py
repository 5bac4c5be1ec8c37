"""Messages between the window and its own worker processes. Nothing here is ever stored."""

import io
import pickle
from dataclasses import fields
from typing import Any, Protocol

import numpy as np

from bagstudio.core.bags import Bags

# Arrays travel in pieces: one large copy would hold the interpreter's lock, and so the window.
PIECE_BYTES = 1 << 20
_kept: list[Bags] = []


class Pipe(Protocol):
    def send_bytes(self, buf: Any, /) -> None: ...
    def recv_bytes(self) -> bytes: ...
    def recv_bytes_into(self, buf: Any, /) -> int: ...
    def close(self) -> None: ...


Packet = list[Any]


class Packer:
    """Packs messages for one worker. The worker keeps the last ``Bags`` that it was sent, so that
    after a change of labels only the labels travel."""

    def __init__(self, *, keep: bool) -> None:
        self.keep = keep
        self.kept: Bags | None = None

    def pack(self, message: object) -> Packet:
        stream, buffers = io.BytesIO(), list[pickle.PickleBuffer]()
        pickler = _Pickler(stream, protocol=5, buffer_callback=buffers.append)
        pickler.packer = self
        pickler.dump(message)
        return [stream.getbuffer(), *(buffer.raw() for buffer in buffers)]

    def reduce(self, bags: Bags) -> Any:
        if bags is self.kept:
            return _recall, ()
        # Only the fields: what a Bags has cached is larger than it, and easy to make again.
        values = tuple(getattr(bags, field.name) for field in fields(bags))
        if not self.keep:
            return Bags, values
        self.kept = bags
        return _keep, values


class _Pickler(pickle.Pickler):
    packer: Packer

    def reducer_override(self, obj: object) -> Any:
        return self.packer.reduce(obj) if isinstance(obj, Bags) else NotImplemented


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


def _keep(*values: Any) -> Bags:
    _kept[:] = [Bags(*values)]
    return _kept[0]


def _recall() -> Bags:
    return _kept[0]
