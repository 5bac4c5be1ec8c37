"""The options that turn sound into instances. With its guesses filled in, this is the recipe."""

from dataclasses import dataclass

from bagstudio.core.options import WindowOptions, option


@dataclass(frozen=True, kw_only=True)
class SoundOptions(WindowOptions):
    """How sound is cut and encoded. None means "choose for me"."""

    max_frequency: float | None = option(
        None, "Higher sound is ignored. By default, from the files' sample rates.", "HZ"
    )
