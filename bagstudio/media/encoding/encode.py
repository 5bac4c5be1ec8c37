"""Fill the feature cache for a dataset. Whatever is there already is kept, so a run resumes."""

import os
from collections import Counter
from collections.abc import Generator, Iterator, Sequence
from concurrent.futures import FIRST_COMPLETED, Future, ThreadPoolExecutor, wait
from contextlib import closing
from dataclasses import replace
from itertools import chain, islice
from threading import Event
from typing import Any

import numpy as np

from bagstudio.core.arrays import Array, offsets_of
from bagstudio.core.dataset import Dataset
from bagstudio.core.errors import InputError
from bagstudio.core.files import replacing
from bagstudio.core.parallel import spread
from bagstudio.core.progress import Progress, checkpoint, report, watch
from bagstudio.core.store import RowStore
from bagstudio.media.encoding import cache
from bagstudio.media.encoding.features import SourceFeatures
from bagstudio.media.unreadable import UnreadableError, skipped_notes

#: The key of a cache entry, and the error if it could not be filled.
Outcome = tuple[str, InputError | None]
Job = SourceFeatures[Any]


def encoded(dataset: Dataset) -> Array:
    """Whether each bag's features are in the cache."""
    parts = _CacheEntries(dataset)
    absent = [number for number, job in parts.jobs.items() if not _present(job)]
    if not absent:
        return np.ones(len(dataset), bool)
    return ~dataset.bags.max(np.isin(parts.of_row, absent))


def encode(dataset: Dataset, first: Sequence[int] = (), noun: str = "files") -> Dataset:
    """Compute the features that are missing or damaged, those of the bags ``first`` first.

    Returns the dataset, less any source that could not be decoded, which its notes then name.
    ``noun`` is what the reports of progress call the sources.
    """
    parts = _CacheEntries(dataset)
    waiting: dict[str, Job] = {}
    for job in parts.jobs.values():
        checkpoint()
        cache.mark_used(job.path)
        if not cache.is_intact(job.path, job.shape):
            waiting[job.key] = job
    if not waiting:
        return dataset
    meter = _ProgressMeter(list(parts.jobs.values()), waiting, noun)
    next(iter(waiting.values())).prepare()
    queue = _in_order(waiting, parts, first)
    errors: dict[str, InputError] = {}
    with closing(_on_workers(queue) if _has_workers() else _on_threads(queue, meter)) as outcomes:
        for key, error in outcomes:
            if error is not None:
                errors[key] = error
            meter.finish(key)
    cache.prune(keep={job.path for job in parts.jobs.values()})
    return _without_unreadable(dataset, parts, errors) if errors else dataset


def encode_in_memory(dataset: Dataset) -> Dataset:
    """The dataset with the features that ``encode`` would give it, held in memory.

    It is for files that are seen once, which would only push others out of the cache.
    """
    store = dataset.bags.values
    assert isinstance(store, RowStore)
    jobs = [part for part in store.parts if isinstance(part, SourceFeatures)]
    jobs[0].prepare()
    stack = np.vstack([cache.rounded(block) for job in jobs for block in job.reported_blocks()])
    values = stack[store.stacked_rows].astype(np.float32)
    return replace(dataset, bags=replace(dataset.bags, values=values))


class _CacheEntries:
    """The cache entries that a dataset's rows come from."""

    def __init__(self, dataset: Dataset) -> None:
        self.jobs: dict[int, Job] = {}
        self._bags = dataset.bags
        store = dataset.bags.values
        if isinstance(store, RowStore) and any(isinstance(p, SourceFeatures) for p in store.parts):
            self.of_row = np.searchsorted(store.starts, store.stacked_rows, "right") - 1
            for number in np.flatnonzero(np.bincount(self.of_row)).tolist():
                if isinstance(part := store.parts[number], SourceFeatures):
                    self.jobs[number] = part

    def of_bag(self, bag: int) -> list[Job]:
        numbers = np.unique(self.of_row[self._bags.rows(bag)]).tolist()
        return [self.jobs[number] for number in numbers if number in self.jobs]


class _ProgressMeter:
    """Counts sources, or percent where they are few and long."""

    def __init__(self, jobs: list[Job], waiting: dict[str, Job], noun: str) -> None:
        self._long, self._noun = any(job.is_long for job in jobs), noun
        self._sizes: Counter[str] = Counter()
        for job in jobs:
            self._sizes[job.key] += job.rows if self._long else 1
        self._total = self._sizes.total()
        self._done = self._total - sum(self._sizes[key] for key in waiting)
        self.begun: dict[str, Progress] = {}

    def finish(self, key: str) -> None:
        self._done += self._sizes[key]
        self.begun.pop(key, None)
        self.report()

    def report(self) -> None:
        if self._long:
            done = self._done + sum(step.done for step in self.begun.copy().values())
            report(f"Encoding {self._noun} (%)", 100 * done // self._total, 100)
        else:
            report(f"Encoding {self._noun}", self._done, self._total)


def _has_workers() -> bool:
    from joblib.parallel import get_active_backend

    return get_active_backend()[1] not in (None, 1)


def _present(job: Job) -> bool:
    try:
        return cache.is_present(job.path, job.shape)
    except InputError:  # Without its label mask, an entry of objects has no name.
        return False


def _in_order(waiting: dict[str, Job], parts: _CacheEntries, first: Sequence[int]) -> Iterator[Job]:
    preferred = chain.from_iterable(parts.of_bag(bag) for bag in first)
    for job in chain(preferred, list(waiting.values())):
        if job.key in waiting:
            yield waiting.pop(job.key)


def _on_threads(queue: Iterator[Job], meter: _ProgressMeter) -> Generator[Outcome, None, None]:
    """Run a few sources at a time, so that decoding one overlaps with encoding another."""
    stop = Event()

    def work(job: Job) -> Outcome:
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


def _on_workers(queue: Iterator[Job]) -> Generator[Outcome, None, None]:
    jobs = {job.key: job for job in queue}
    for key, result in spread(_entry_content, list(jobs.values())):
        job = jobs[key]
        if isinstance(result, bytes) and not cache.is_intact(job.path, job.shape):
            with replacing(job.path, durable=False) as temporary:
                temporary.write_bytes(result)
        yield key, None if isinstance(result, bytes) else result


def _entry_content(job: Job) -> tuple[str, bytes | InputError]:
    """Encode one source on a worker, whose cache may not be the caller's."""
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
    """The dataset less its undecodable sources. One that is missing or changed is an error."""
    failed = {number: job for number, job in parts.jobs.items() if job.key in errors}
    reasons = {}
    for job in failed.values():
        error = errors[job.key]
        if not isinstance(error, UnreadableError) or len(failed) == len(parts.jobs):
            raise error
        reasons[job.source.name] = error.reason
    rows = np.flatnonzero(~np.isin(parts.of_row, list(failed)))
    bags, sizes = np.unique(dataset.bags.bag_of[rows], return_counts=True)
    names = tuple(dataset.bag_names[bag] for bag in bags)
    rest = dataset.regroup(rows, offsets_of(sizes), names=names, like=bags)
    return rest.with_notes(*skipped_notes(reasons))
