"""Names that the package offers."""

from .pickles import read_pickle
