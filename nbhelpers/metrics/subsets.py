"""Scoring a part of the data. The same part is cut from both sides, and the score is marked unofficial."""

from collections.abc import Collection, Iterable, Mapping, Sequence
from dataclasses import dataclass

import numpy as np

from ..dataset import CLASS_OF_CATEGORY, DETECTION_CLASSES, GroundTruth
from ..errors import InputError
from ..geometry import Array, Boxes
from .config import Config, Number
from .filters import Located, places


def refuse_unknown(kind: str, asked: Iterable[str], known: Iterable[str]) -> None:
    names = dict.fromkeys(known)
    for name in asked:
        if name not in names:
            choices = ", ".join(list(names)[:12]) + ", …" * (len(names) > 12)
            raise InputError(f"There is no {kind} {name!r} to score. Choose from: {choices or 'none here'}.")


@dataclass(frozen=True, kw_only=True)
class Subset:
    """The part to score. The default is everything, and each field that is given narrows it."""

    samples: Collection[str] | None = None  # tokens
    scenes: Collection[str] | None = None  # names
    # Names of classes; or classes of your own, each with its members, which are classes or categories.
    classes: Sequence[str] | Mapping[str, Sequence[str]] | None = None
    distance: tuple[float, float] | None = None  # from the car, in metres: at least the first, below the second
    sector_deg: tuple[float, float] | None = None  # counter-clockwise from the first bearing; 0 is ahead, 90 left
    camera: str | None = None  # centres between the left and right edge of this camera's image

    def __post_init__(self) -> None:
        for name in ("samples", "scenes", "classes"):
            if isinstance(value := getattr(self, name), str):
                object.__setattr__(self, name, [value])
        if self.distance and not 0 <= self.distance[0] < self.distance[1]:
            raise InputError(f"The distance band {self.distance} is empty. Give the near end first, as in 10 30.")
        if self.sector_deg and not 0 < abs(self.sector_deg[1] - self.sector_deg[0]) < 360:
            raise InputError(f"The sector {self.sector_deg} is none or all of the circle. Give one such as -35 35.")

    @property
    def members(self) -> dict[str, Sequence[str]]:
        """What each chosen class is made of."""
        if isinstance(self.classes, Mapping):
            return {name: [parts] if isinstance(parts, str) else parts for name, parts in self.classes.items()}
        return {name: [name] for name in self.classes or ()}

    @property
    def reasons(self) -> list[str]:
        """The restrictions in words."""
        named = (name if [name] == [*parts] else f"{name}={'+'.join(parts)}" for name, parts in self.members.items())
        texts = [
            self.samples is not None and f"only {len(self.samples):,} chosen samples",
            self.scenes is not None and f"only {', '.join(self.scenes)}",
            self.classes and f"only {', '.join(named)}",
            self.distance and "only from {:g} to {:g} m".format(*self.distance),
            self.sector_deg and "only bearings from {:g} to {:g} degrees".format(*self.sector_deg),
            self.camera and f"only the sector of {self.camera}",
        ]
        return [text for text in texts if isinstance(text, str) and text]

    def class_range(self, config: Config) -> dict[str, Number]:
        """The classes to score. One that `config` lacks gets the longest range of its members, or of all classes."""
        ranges = config.class_range
        longest = max(ranges.values())
        chosen = {
            name: ranges.get(name, max((ranges.get(CLASS_OF_CATEGORY.get(p) or p, longest) for p in parts), default=0))
            for name, parts in self.members.items()
        }
        return chosen or ranges

    def known_names(self, config: Config) -> list[str]:
        """The names that a prediction may have."""
        parts = [part for parts in self.members.values() for part in parts]
        return list(dict.fromkeys([*DETECTION_CLASSES, *config.class_range, *self.members, *parts]))

    def renamed(self, boxes: Boxes, category: Sequence[str] = ()) -> Boxes:
        """The boxes under the names of the chosen classes. A category says more than a class, so it wins."""
        owner = {part: name for name, parts in self.members.items() for part in parts}
        if len(owner) < sum(len(set(parts)) for parts in self.members.values()):
            raise InputError("A box can have one class only, but two of the chosen classes share a member.")
        if not owner:
            return boxes
        names, name = np.array(list(owner.values()), dtype=object), boxes.name
        for column in (boxes.name, np.array(category, dtype=object))[: 1 + bool(len(category))]:
            place = places(column, owner)
            name = np.where(place < 0, name, names[place])
        return boxes.replace(name=name)

    def check(self, truth: GroundTruth) -> None:
        """Refuse a name that would silently select nothing."""
        refuse_unknown("sample", self.samples if self.samples is not None else (), truth.samples)
        refuse_unknown("scene", self.scenes or (), truth.scenes)
        refuse_unknown("camera", [self.camera] if self.camera else (), truth.views)
        if parts := [part for parts in self.members.values() for part in parts]:
            known = [*DETECTION_CLASSES, *CLASS_OF_CATEGORY, *truth.boxes.name, *truth.category]
            refuse_unknown("class or category", parts, known)

    def contains(self, located: Located, truth: GroundTruth) -> Array:
        """Which boxes lie in the chosen samples, scenes, band and sector. (N,)."""
        inside = np.ones(len(located.boxes), dtype=bool)
        for chosen, of_sample in ((self.samples, truth.samples), (self.scenes, truth.scenes)):
            if chosen is not None:
                inside &= (places(np.array(of_sample, dtype=object), chosen) >= 0)[located.sample]
        if self.distance:
            inside &= (self.distance[0] <= located.distance) & (located.distance < self.distance[1])
        if self.sector_deg:
            inside &= _in_view(located, truth, np.tile([0, 0, *np.radians(self.sector_deg)], (len(truth.samples), 1)))
        if self.camera:
            inside &= _in_view(located, truth, truth.views[self.camera])
        return inside


def _in_view(located: Located, truth: GroundTruth, views: Array) -> Array:
    """Which centres lie in their sample's wedge, given (S, 4) as in `GroundTruth.views`. Height plays no part."""
    pose = np.asarray(truth.global_from_ego)
    x, y, right, left = views.T
    apex = pose[:, :2, 0] * x[:, None] + pose[:, :2, 1] * y[:, None] + pose[:, :2, 3]
    start = right + np.arctan2(pose[:, 1, 0], pose[:, 0, 0])
    dx, dy = (located.boxes.center[:, :2] - apex[located.sample]).T
    return (np.arctan2(dy, dx) - start[located.sample]) % (2 * np.pi) < ((left - right) % (2 * np.pi))[located.sample]


EVERYTHING = Subset()
