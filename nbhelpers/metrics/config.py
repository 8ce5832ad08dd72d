"""The settings of the benchmark, under the names of the devkit's config files."""

from typing import Literal

import msgspec

from ..dataset.names import CLASS_RANGES

# The five errors, in the order of every array of errors, with their keys in the devkit's files.
ERRORS = {"ATE": "trans_err", "ASE": "scale_err", "AOE": "orient_err", "AVE": "vel_err", "AAE": "attr_err"}
# A cone has no front. Neither a cone nor a barrier is expected to move, or has attributes.
LEFT_OUT = {"traffic_cone": ("AOE", "AVE", "AAE"), "barrier": ("AVE", "AAE")}

Number = int | float  # kept as written, since the devkit makes "car:2" of one and "car:2.0" of the other


class Config(msgspec.Struct, frozen=True, kw_only=True):
    """The defaults are the official settings, `detection_cvpr_2019`. Any others make a score unofficial."""

    class_range: dict[str, Number] = msgspec.field(default_factory=lambda: {**CLASS_RANGES})  # metres from the car
    dist_fcn: Literal["center_distance"] = "center_distance"
    dist_ths: tuple[Number, ...] = (0.5, 1.0, 2.0, 4.0)  # AP is averaged over these matching distances
    dist_th_tp: Number = 2.0  # the errors come from the matches at this one
    min_recall: Number = 0.1
    min_precision: Number = 0.1
    max_boxes_per_sample: Number = 500
    mean_ap_weight: Number = 5

    def __post_init__(self) -> None:
        rules = {
            "`class_range` must give at least one class a range": bool(self.class_range),
            "`dist_th_tp` must be one of `dist_ths`": self.dist_th_tp in self.dist_ths,
            "`min_recall` must be from 0 to 0.99": 0 <= self.min_recall <= 0.99,
            "`min_precision` must be at least 0 and below 1": 0 <= self.min_precision < 1,
            "`mean_ap_weight` must not be negative": self.mean_ap_weight >= 0,
        }
        for rule, holds in rules.items():
            if not holds:
                raise ValueError(rule)


OFFICIAL = Config()
