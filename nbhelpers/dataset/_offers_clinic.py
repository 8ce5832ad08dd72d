"""Names that the package offers."""

from .drives import Drive, drive
