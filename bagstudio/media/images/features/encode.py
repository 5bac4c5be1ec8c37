"""Fill the feature cache for a dataset. Whatever is there already is kept, so a run resumes."""

import os
from collections import Counter
from collections.abc import Generator, Iterator, Sequence
from concurrent.futures import FIRST_COMPLETED, Future, ThreadPoolExecutor, wait
from contextlib import closing
from dataclasses import replace
from itertools import chain, islice
from threading import Event

import numpy as np

from bagstudio.core.arrays import Array, offsets_of
from bagstudio.core.dataset import Dataset
from bagstudio.core.errors import InputError
from bagstudio.core.files import replacing
from bagstudio.core.parallel import spread
from bagstudio.core.progress import Progress, checkpoint, report, watch
from bagstudio.core.store import RowStore
from bagstudio.media.images.encoders.catalogue import encoder_for
from bagstudio.media.images.encoders.runtime import Pretrained
from bagstudio.media.images.encoders.weights import Download
from bagstudio.media.images.features import cache
from bagstudio.media.images.features.image_features import ImageFeatures
from bagstudio.media.images.io.unreadable import UnreadableError, skipped_notes
from bagstudio.media.images.options import ImageOptions, image_options, is_onnx_file

#: The key of a cache entry, and the error if it could not be filled.
Outcome = tuple[str, InputError | None]


def needs_download(options: ImageOptions) -> Download | None:
    """The weights that encoding with these options would download."""
    if options.weights or is_onnx_file(options.encoder):
        return None
    encoder = encoder_for(options)
    if not isinstance(encoder, Pretrained) or encoder.graphs() or encoder.download.at_hand():
        return None
    return encoder.download


def encoded(dataset: Dataset) -> Array:
    """Whether each bag's features are in the cache."""
    parts = _CacheEntries(dataset)
    absent = [number for number, job in parts.jobs.items() if not _present(job)]
    if not absent:
        return np.ones(len(dataset), bool)
    return ~dataset.bags.max(np.isin(parts.of_row, absent))


def encode(dataset: Dataset, first: Sequence[int] = ()) -> Dataset:
    """Compute the features that are missing or damaged, those of the bags ``first`` first.

    Returns the dataset, less any image that could not be decoded, which its notes then name.
    """
    parts = _CacheEntries(dataset)
    waiting: dict[str, ImageFeatures] = {}
    for job in parts.jobs.values():
        checkpoint()
        cache.mark_used(job.path)
        if not cache.is_intact(job.path, job.shape):
            waiting[job.key] = job
    if not waiting:
        return dataset
    meter = _ProgressMeter(list(parts.jobs.values()), waiting)
    queue = _in_order(waiting, parts, first)
    errors: dict[str, InputError] = {}
    encoder_for(image_options(dataset.recipe)).prepare()
    with closing(_on_workers(queue) if _has_workers() else _on_threads(queue, meter)) as outcomes:
        for key, error in outcomes:
            if error is not None:
                errors[key] = error
            meter.finish(key)
    cache.prune(keep={job.path for job in parts.jobs.values()})
    return _without_unreadable(dataset, parts, errors) if errors else dataset


def encode_in_memory(dataset: Dataset) -> Dataset:
    """The dataset with the features that ``encode`` would give it, held in memory.

    It is for pictures that are seen once, which would only push others out of the cache.
    """
    store = dataset.bags.values
    assert isinstance(store, RowStore)
    jobs = (part for part in store.parts if isinstance(part, ImageFeatures))
    stack = np.vstack([cache.rounded(block) for job in jobs for block in job.blocks()])
    values = stack[store.stacked_rows].astype(np.float32)
    return replace(dataset, bags=replace(dataset.bags, values=values))


class _CacheEntries:
    """The cache entries that a dataset's rows come from."""

    def __init__(self, dataset: Dataset) -> None:
        self.jobs: dict[int, ImageFeatures] = {}
        self._bags = dataset.bags
        store = dataset.bags.values
        if isinstance(store, RowStore) and any(isinstance(p, ImageFeatures) for p in store.parts):
            self.of_row = np.searchsorted(store.starts, store.stacked_rows, "right") - 1
            for number in np.flatnonzero(np.bincount(self.of_row)).tolist():
                if isinstance(part := store.parts[number], ImageFeatures):
                    self.jobs[number] = part

    def of_bag(self, bag: int) -> list[ImageFeatures]:
        numbers = np.unique(self.of_row[self._bags.rows(bag)]).tolist()
        return [self.jobs[number] for number in numbers if number in self.jobs]


class _ProgressMeter:
    """Counts images, or percent where slides make the images few and long."""

    def __init__(self, jobs: list[ImageFeatures], waiting: dict[str, ImageFeatures]) -> None:
        self._slides = any(job.ref.slide for job in jobs)
        self._sizes: Counter[str] = Counter()
        for job in jobs:
            self._sizes[job.key] += job.rows if self._slides else 1
        self._total = self._sizes.total()
        self._done = self._total - sum(self._sizes[key] for key in waiting)
        self.begun: dict[str, Progress] = {}

    def finish(self, key: str) -> None:
        self._done += self._sizes[key]
        self.begun.pop(key, None)
        self.report()

    def report(self) -> None:
        if self._slides:
            done = self._done + sum(step.done for step in self.begun.copy().values())
            report("Encoding slides (%)", 100 * done // self._total, 100)
        else:
            report("Encoding images", self._done, self._total)


def _has_workers() -> bool:
    from joblib.parallel import get_active_backend

    return get_active_backend()[1] not in (None, 1)


def _present(job: ImageFeatures) -> bool:
    try:
        return cache.is_present(job.path, job.shape)
    except InputError:  # Without its label mask, an entry of objects has no name.
        return False


def _in_order(
    waiting: dict[str, ImageFeatures], parts: _CacheEntries, first: Sequence[int]
) -> Iterator[ImageFeatures]:
    preferred = chain.from_iterable(parts.of_bag(bag) for bag in first)
    for job in chain(preferred, list(waiting.values())):
        if job.key in waiting:
            yield waiting.pop(job.key)


def _on_threads(
    queue: Iterator[ImageFeatures], meter: _ProgressMeter
) -> Generator[Outcome, None, None]:
    """Run a few images at a time, so that decoding one overlaps with encoding another."""
    stop = Event()

    def work(job: ImageFeatures) -> Outcome:
        try:
            with watch(lambda step: meter.begun.update({job.key: step}), stop.is_set):
                job.compute()
        except InputError as error:
            return job.key, error
        return job.key, None

    threads = min(os.cpu_count() or 1, 4)
    running: set[Future[Outcome]] = set()
    with ThreadPoolExecutor(threads) as pool:
        try:
            while True:
                running |= {pool.submit(work, job) for job in islice(queue, threads - len(running))}
                if not running:
                    return
                finished, running = wait(running, 0.1, FIRST_COMPLETED)
                meter.report()
                yield from (future.result() for future in finished)
        finally:
            stop.set()


def _on_workers(queue: Iterator[ImageFeatures]) -> Generator[Outcome, None, None]:
    jobs = {job.key: job for job in queue}
    for key, result in spread(_entry_content, list(jobs.values())):
        job = jobs[key]
        if isinstance(result, bytes) and not cache.is_intact(job.path, job.shape):
            with replacing(job.path, durable=False) as temporary:
                temporary.write_bytes(result)
        yield key, None if isinstance(result, bytes) else result


def _entry_content(job: ImageFeatures) -> tuple[str, bytes | InputError]:
    """Encode one image on a worker, whose cache may not be the caller's."""
    try:
        if not cache.is_intact(job.path, job.shape):
            with watch():
                job.compute()
    except InputError as error:
        return job.key, error
    return job.key, job.path.read_bytes()


def _without_unreadable(
    dataset: Dataset, parts: _CacheEntries, errors: dict[str, InputError]
) -> Dataset:
    """The dataset less its undecodable images. One that is missing or changed is an error."""
    failed = {number: job for number, job in parts.jobs.items() if job.key in errors}
    reasons = {}
    for job in failed.values():
        error = errors[job.key]
        if not isinstance(error, UnreadableError) or len(failed) == len(parts.jobs):
            raise error
        reasons[job.ref.name] = error.reason
    rows = np.flatnonzero(~np.isin(parts.of_row, list(failed)))
    bags, sizes = np.unique(dataset.bags.bag_of[rows], return_counts=True)
    names = tuple(dataset.bag_names[bag] for bag in bags)
    rest = dataset.regroup(rows, offsets_of(sizes), names=names, like=bags)
    return rest.with_notes(*skipped_notes(reasons))
