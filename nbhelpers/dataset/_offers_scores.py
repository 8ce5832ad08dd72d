"""Names that the package offers."""

from .results import Results, ResultsFile, read_results, write_results
from .truth import GroundTruth, ground_truth, scene_samples, split_samples, validation_samples
