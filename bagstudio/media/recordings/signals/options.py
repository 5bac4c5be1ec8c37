"""The options that turn tables into signals. With its guesses filled in, this is the recipe."""

from dataclasses import dataclass

from bagstudio.core.options import WindowOptions, channels_option, option


@dataclass(frozen=True, kw_only=True)
class SignalOptions(WindowOptions):
    """How signals are cut and encoded. None means "choose for me". The shared option ``order``
    names the column of times."""

    channels: tuple[str, ...] = channels_option()
    rate: float | None = option(
        None, "The samples a second of a signal without times; others are brought to it.", "HZ"
    )
    bag_length: float | None = option(
        None, "Cut a signal's log into bags of this length; 0 leaves it whole.", "SECONDS"
    )
    channel_scales: tuple[str, ...] = option(
        (), "The rough level and size of a signal's channels. By default, from the data.", "AT:BY"
    )
