"""Check the options of signals, and choose those that are unset from the data."""

import math
from collections.abc import Sequence

import numpy as np

from bagstudio.core.arrays import Array
from bagstudio.core.data_options import DataOptions
from bagstudio.core.dataset import Source
from bagstudio.core.errors import InputError
from bagstudio.core.messages import Option
from bagstudio.core.words import figure, quoted
from bagstudio.media.recordings.signals import kernels, windows
from bagstudio.media.recordings.signals.options import SignalOptions
from bagstudio.media.recordings.signals.pieces import curves_of

# Choices are made on this many excerpts of this many samples, spread evenly over the data.
_EXCERPTS, _EXCERPT_SAMPLES = 64, 4096
# A log is cut into bags of this many windows, or of fewer where it would give too few bags.
_BAG_WINDOWS, _FEWEST_WINDOWS, _FEWEST_BAGS = 32, 4, 30
# Seconds. The rhythm of day and night does not stretch a window, or no finding would tell the hour.
_LONGEST_CYCLE = 6 * 3600


def check(options: SignalOptions) -> None:
    """Refuse options that no signal can be read with."""
    if (options.encoder or "basic").lower() not in ("basic", kernels.NAME):
        cause = f"{quoted(str(options.encoder))} is no encoder of signals, which have just one."
        raise InputError(cause, "Leave out {encoder}.")
    for name in ("window", "rate", "bag_length"):
        value = getattr(options, name)
        if value is not None and not (0 < value < math.inf or (name, value) == ("bag_length", 0)):
            raise InputError(f"{value:g} is not above 0.", "Correct {}.", Option(name))


def completed(
    recipe: DataOptions, sources: Sequence[Source], *, to_be_cut: bool = False
) -> DataOptions:
    """The recipe with a rate, a window and the channels' scales. No label has a say in them.

    Where the sources are yet ``to_be_cut`` into bags, the window suits those.
    """
    options = recipe.for_medium(SignalOptions)
    check(options)
    rate = options.rate or 1 / float(np.median([source.step or 1 for source in sources]))
    recipe = recipe.having(encoder=kernels.NAME, precision=None, rate=rate)
    if options.window is None or len(options.channel_scales) != len(options.channels):
        excerpts, samples = _excerpts(sources, recipe)
        curves = (curve for excerpt in excerpts for curve in excerpt.T)
        samples //= math.ceil(_FEWEST_BAGS / len(sources)) if to_be_cut else 1
        clocked = bool(sources[0].clock)
        longest_cycle = _LONGEST_CYCLE * rate if clocked else math.inf
        window = options.window or windows.round_length(
            windows.usual_window(samples, curves, longest_cycle) / rate, on_the_clock=clocked
        )
        recipe = recipe.having(window=window, channel_scales=_scales(np.concatenate(excerpts)))
    encoder_for(recipe.for_medium(SignalOptions))
    return recipe


def usual_bag_length(recipe: DataOptions, sources: Sequence[Source]) -> float:
    """The length of the bags that these sources are cut into, by a completed recipe; or 0."""
    window = recipe.for_medium(SignalOptions).window
    assert window is not None
    filled = sum(len(curves_of(source, recipe).times) * (source.step or 1) for source in sources)
    if filled < _FEWEST_WINDOWS**2 * window:
        return 0
    count = min(max(filled / window / _FEWEST_BAGS, _FEWEST_WINDOWS), _BAG_WINDOWS)
    return windows.round_length(int(count) * window, on_the_clock=bool(sources[0].clock))


def hop_of(options: SignalOptions) -> int:
    """Half a window, in samples, by a completed recipe."""
    assert options.window is not None and options.rate is not None
    samples = options.window * options.rate
    if not windows.SHORTEST - 0.5 <= samples <= windows.LONGEST:
        shortest, longest = (figure(n / options.rate) for n in (windows.SHORTEST, windows.LONGEST))
        raise InputError(
            f"A window of {options.window:g} would hold {figure(samples)} samples.",
            "Set {window} to a length from {} to {}.",
            shortest,
            longest,
        )
    return round(samples / 2)


def encoder_for(options: SignalOptions) -> kernels.KernelEncoder:
    """The encoder of a completed recipe. Scales that do not fit its channels are refused."""
    try:
        scales = np.array([scale.split(":") for scale in options.channel_scales], float)
        centres, spreads = scales.reshape(len(options.channels), 2).T
    except ValueError:
        centres = spreads = np.full(1, np.nan)
    if not (np.isfinite([centres, spreads]).all() and spreads.all()):
        cause = "Each channel needs a level and a size, as in 20:4."
        raise InputError(cause, "Correct {channel_scales}, or leave it out.")
    return kernels.KernelEncoder(options.channels, hop_of(options), centres, spreads)


def _excerpts(sources: Sequence[Source], recipe: DataOptions) -> tuple[list[Array], int]:
    """Samples from all over the sources, and how many samples a source usually has."""
    excerpts, lengths = [], []
    chosen = sources[:: -(-len(sources) // _EXCERPTS)]
    for source in chosen:
        curves = curves_of(source, recipe, at_rate=True)
        times = curves.times
        lengths.append(round(len(times) * curves.series.step / curves.step))
        count = min(_EXCERPTS // len(chosen), -(-lengths[-1] // _EXCERPT_SAMPLES)) or 1
        # Going by rows, no excerpt starts in a gap.
        for row in np.linspace(0, len(times), count, endpoint=False).astype(int):
            start = round((times[row] - times[0]) / curves.step)
            excerpts.append(curves[start : start + _EXCERPT_SAMPLES])
    return excerpts, int(np.median(lengths))


def _scales(samples: Array) -> list[str]:
    """Each channel's size to a power of two, and its level to a multiple of that."""
    scales = []
    for values in samples.T:
        values = values[np.isfinite(values)].astype(float)
        low, middle, high = np.percentile(values, [5, 50, 95]) if len(values) else (0, 0, 0)
        size = (high - low) / 3 or (values.std() if len(values) else 0) or 1
        spread = 2.0 ** round(math.log2(size))
        scales.append(f"{round(middle / spread) * spread:.12g}:{spread:.12g}")
    return scales
