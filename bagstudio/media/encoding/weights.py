"""Pretrained weights: downloaded once, and pinned by their hash."""

import sys
from dataclasses import dataclass
from pathlib import Path

from bagstudio.core.errors import WeightsError
from bagstudio.core.progress import report
from bagstudio.media.files import sha256


@dataclass(frozen=True)
class Download:
    """An encoder's weights on the Hugging Face hub."""

    name: str
    repository: str
    revision: str
    sha256: str
    megabytes: int
    licence: str
    file: str = "model.safetensors"

    @property
    def request(self) -> str:
        """What the user is asked to agree to."""
        return (
            f"The encoder {self.name} needs a one-time download of {self.megabytes} MB "
            f"from Hugging Face ({self.repository}, {self.licence})."
        )

    def at_hand(self) -> Path | None:
        """The copy that an earlier download left."""
        from huggingface_hub import try_to_load_from_cache

        found = try_to_load_from_cache(self.repository, self.file, revision=self.revision)
        return Path(found) if isinstance(found, str) else None

    def fetch(self, local: str | None = None) -> Path:
        """The checked file: the user's ``local`` copy if there is one, else the hub's."""
        if local is not None:
            return self._checked(Path(local) / self.file if Path(local).is_dir() else Path(local))
        kept = self.at_hand()
        if kept is not None and sha256(kept) == self.sha256:
            return kept
        from huggingface_hub import hf_hub_download
        from huggingface_hub.utils.tqdm import disable_progress_bars

        if sys.stderr is None:  # A window that was started without a console.
            disable_progress_bars()
        report(f"Downloading {self.name} from huggingface.co ({self.megabytes} MB, only once)")
        try:
            path = hf_hub_download(
                self.repository, self.file, revision=self.revision, force_download=kept is not None
            )
        except Exception as error:  # The hub's client raises errors of several libraries.
            raise self._error(f"could not be downloaded ({type(error).__name__})") from error
        if sha256(Path(path)) != self.sha256:
            raise self._error("arrived damaged")
        return Path(path)

    def _checked(self, path: Path) -> Path:
        if not path.is_file() or sha256(path) != self.sha256:
            raise WeightsError(
                f"{path} is not the weights of {self.name}.",
                "Set {weights} to a complete copy of {}, or use {encoder:basic}, which needs none.",
                self._address,
            )
        return path

    def _error(self, what: str) -> WeightsError:
        return WeightsError(
            f"The weights of {self.name} {what}.",
            "Check the connection and try again; use {encoder:basic}, which needs no download; "
            "or set {weights} to a local copy of {}.",
            self._address,
        )

    @property
    def _address(self) -> str:
        return f"{self.file} from huggingface.co/{self.repository}"
