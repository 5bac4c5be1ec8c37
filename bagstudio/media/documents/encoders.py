"""Sentence-BERT encoders (Reimers and Gurevych 2019): a passage is the mean of its tokens."""

import json
from collections.abc import Mapping, Sequence
from dataclasses import replace
from functools import cached_property, lru_cache
from pathlib import Path
from typing import Any

import numpy as np

from bagstudio.core.arrays import Array
from bagstudio.core.progress import checkpoint
from bagstudio.media.encoding.network import Network
from bagstudio.media.encoding.weights import Download

WIDTH, HEADS = 384, 12


class MiniLm(Network):
    """all-MiniLM-L6-v2, for English."""

    download = Download(
        name="all-MiniLM-L6-v2",
        repository="sentence-transformers/all-MiniLM-L6-v2",
        revision="1110a243fdf4706b3f48f1d95db1a4f5529b4d41",
        sha256="53aa51172d142c89d9012cce15ae4d6cc0ca6895895114379cacb4fab128d9db",
        megabytes=91,
        licence="Apache-2.0",
    )
    tokenizer_sha256 = "be50c3628f2bf5bb5e3a7f17b1f74611b2561a3a27eeab05e5aa30f411572037"
    #: The most tokens that it was published for, with the two that enclose them.
    max_tokens = 256
    version = 1

    def embed(self, passages: Sequence[str]) -> Array:
        """(passages, 384) features of length 1.

        Each passage is a run of its own, since int8 scales all of a run's values together. One with
        too many tokens is encoded in equal parts, and is the mean over all of them.
        """
        means = np.zeros((len(passages), WIDTH), np.float32)
        for row, passage in enumerate(passages):
            checkpoint()
            first, *inner, last = self._tokenizer.encode(passage).ids
            for part in np.array_split(inner, max(-(-len(inner) // (self.max_tokens - 2)), 1)):
                tokens = np.array([[first, *part, last]], np.int64)
                means[row] += self.infer({"tokens": tokens})[0]
        return np.asarray(means / np.linalg.norm(means, axis=1, keepdims=True))

    def needed_download(self) -> Download | None:
        lacking = not self._weights and self._tokenizer_file.at_hand() is None
        return self.download if lacking else super().needed_download()

    def prepare(self) -> None:
        super().prepare()
        self._tokenizer  # noqa: B018

    @property
    def _tokenizer_file(self) -> Download:
        return replace(
            self.download,
            name=f"{self.name}'s tokenizer",
            file="tokenizer.json",
            sha256=self.tokenizer_sha256,
            megabytes=max(self.download.megabytes // 50, 1),
        )

    @cached_property
    def _tokenizer(self) -> Any:
        from tokenizers import Tokenizer

        local = self._weights
        if local and not Path(local).is_dir():
            local = str(Path(local).parent)
        published = json.loads(self._tokenizer_file.fetch(local).read_bytes())
        tokenizer = Tokenizer.from_str(
            json.dumps(published | {"padding": None, "truncation": None})
        )
        # Version 1 encodes only once compiled, but cannot be installed beside transformers.
        return tokenizer.compile() if hasattr(tokenizer, "compile") else tokenizer

    def build(self, weights: Mapping[str, Array], path: Path) -> None:
        from onnx import TensorProto

        from bagstudio.media.encoding.onnx_graph import RUNTIME, OnnxGraph

        graph = OnnxGraph()
        add = graph.add

        def pair(name: str) -> tuple[Array, Array]:
            return weights[f"{name}.weight"], weights[f"{name}.bias"]

        def norm(x: str, name: str) -> str:
            return add("LayerNormalization", x, *pair(name), epsilon=1e-12)

        def dense(x: str, name: str) -> str:
            matrix, bias = pair(name)
            return add("Add", add("MatMul", x, matrix.T), bias)

        # The vocabulary is most of the graph, and half precision changes no feature's third digit.
        words = weights["embeddings.word_embeddings.weight"].astype(np.float16)
        positions = weights["embeddings.position_embeddings.weight"]
        positions = positions + weights["embeddings.token_type_embeddings.weight"][0]
        count = add("Shape", "tokens", start=1)
        x = add("Cast", add("Gather", words, "tokens"), to=TensorProto.FLOAT)
        x = add("Add", x, add("Slice", positions, np.array([0]), count))
        x = norm(x, "embeddings.LayerNorm")
        for number in range(sum(name.endswith("query.bias") for name in weights)):
            layer = f"encoder.layer.{number}"
            parts = [dense(x, f"{layer}.attention.self.{p}") for p in ("query", "key", "value")]
            y = add("MultiHeadAttention", *parts, domain=RUNTIME, num_heads=HEADS)
            y = dense(y, f"{layer}.attention.output.dense")
            x = norm(add("Add", x, y), f"{layer}.attention.output.LayerNorm")
            y = add("Gelu", dense(x, f"{layer}.intermediate.dense"), domain=RUNTIME)
            y = dense(y, f"{layer}.output.dense")
            x = norm(add("Add", x, y), f"{layer}.output.LayerNorm")
        total = add("ReduceSum", x, np.array([1]), keepdims=0)
        graph.save(path, {"tokens": [1, "count"]}, total, rank=2, integers=["tokens"])


class MultilingualMiniLm(MiniLm):
    """paraphrase-multilingual-MiniLM-L12-v2, which gives some fifty languages the same features."""

    download = Download(
        name="paraphrase-multilingual-MiniLM-L12-v2",
        repository="sentence-transformers/paraphrase-multilingual-MiniLM-L12-v2",
        revision="e8f8c211226b894fcb81acc59f3b34ba3efd5f42",
        sha256="eaa086f0ffee582aeb45b36e34cdd1fe2d6de2bef61f8a559a1bbc9bd955917b",
        megabytes=471,
        licence="Apache-2.0",
    )
    tokenizer_sha256 = "2c3387be76557bd40970cec13153b3bbf80407865484b209e655e5e4729076b8"
    max_tokens = 128


NETWORKS = {kind.download.name: kind for kind in (MiniLm, MultilingualMiniLm)}


@lru_cache(maxsize=2)
def network_for(name: str, weights: str | None, precision: str) -> MiniLm:
    """The encoder of this name. It is shared, so that a network is loaded once."""
    return NETWORKS[name](weights, precision)
