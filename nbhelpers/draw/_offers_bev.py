"""Names that the package offers."""
