"""Pictures in and out: files, bytes, PIL images and arrays, all by the same rules."""

from mattekit.io.decoding import count_pixels
from mattekit.io.encoding import encode_picture
from mattekit.io.folders import list_pictures
from mattekit.io.picture import Picture, Source, read_matte, read_picture, read_samples
from mattekit.io.samples import Samples
from mattekit.io.writing import to_pil, write_picture

__all__ = [
    "Picture",
    "Samples",
    "Source",
    "count_pixels",
    "encode_picture",
    "list_pictures",
    "read_matte",
    "read_picture",
    "read_samples",
    "to_pil",
    "write_picture",
]
