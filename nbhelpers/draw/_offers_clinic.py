"""Names that the package offers."""

from .clinic import fingerprints, right_and_wrong
