"""What an image's file name says: its stem, and whether it is of a kind that cannot be read."""

import re

from bagstudio.media.images.io.files import SUFFIXES

#: The names of image formats that have no reader here, by suffix.
UNREAD_IMAGES = {
    **dict.fromkeys((".dcm", ".dicom"), "DICOM"),
    **dict.fromkeys((".heic", ".heif"), "HEIF"),
    **dict.fromkeys((".cr2", ".cr3", ".nef", ".arw", ".dng"), "camera raw"),
    **dict.fromkeys((".jp2", ".j2k"), "JPEG 2000"),
    ".avif": "AVIF",
    ".czi": "Zeiss CZI",
    ".isyntax": "Philips iSyntax",
    ".lif": "Leica LIF",
    ".nd2": "Nikon ND2",
    ".nii": "NIfTI",
    ".nrrd": "NRRD",
    ".oir": "Olympus OIR",
    ".psd": "Photoshop",
    ".qptiff": "Akoya QPTIFF",
    ".vsi": "Olympus VSI",
}
_SUFFIXES = "|".join(map(re.escape, (*SUFFIXES, *UNREAD_IMAGES)))
_ENDING = re.compile(rf"(?i)(?<=.)(\.ome)?({_SUFFIXES})?$")


def image_stem(name: str) -> str:
    """A name without its image suffix. Other dots stay.

    Examples
    --------
    >>> [image_stem(name) for name in ("a.ome.tif", "S24.101.svs", "S24.101")]
    ['a', 'S24.101', 'S24.101']
    """
    return _ENDING.sub("", name, count=1)
