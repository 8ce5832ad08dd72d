"""The tables of one version, each read only when it is first asked for."""

from collections import defaultdict
from collections.abc import Iterable, Iterator
from functools import cached_property
from itertools import islice
from pathlib import Path
from typing import Generic, TypeVar

import msgspec

from ..errors import InputError
from . import rows
from .parsing import read_rows

R = TypeVar("R", bound=rows.Row)
S = TypeVar("S", bound=msgspec.Struct)
L = TypeVar("L", bound=rows.Linked)

TABLES = (
    "log",
    "map",
    "scene",
    "sample",
    "sample_data",
    "ego_pose",
    "calibrated_sensor",
    "sensor",
    "sample_annotation",
    "instance",
    "category",
    "attribute",
    "visibility",
)


class Table(dict[str, R], Generic[R]):
    """The rows of one table by token, in the order of the file."""

    def __init__(self, path: Path, table_rows: Iterable[R]) -> None:
        super().__init__((row.token, row) for row in table_rows)
        self.path = path

    def __missing__(self, token: str) -> R:
        raise InputError(
            f"{self.path} has no row with the token {token!r}. If another table points to it, the tables are "
            "incomplete or come from different downloads: unpack them again, all from one archive."
        )

    def __repr__(self) -> str:
        return f"<Table {self.path.stem}: {len(self)} rows>"


def chain(table: Table[L], token: str, link: str = "next") -> Iterator[L]:
    """Yield the row `token`, then follow `link` ("next" or "prev") until it is empty or leads out of the table."""
    seen = set()
    while token in table:
        if token in seen:
            raise InputError(f'The `{link}` links of {table.path} run in a circle at {token!r}. End them with "".')
        seen.add(token)
        yield table[token]
        token = getattr(table[token], link)


def linked(table: Table[L], token: str, count: int, link: str) -> list[L]:
    """Up to `count` rows before ("prev") or after ("next") the row `token`, nearest first."""
    return list(islice(chain(table, token, link), 1, count + 1))


def rows_by(keys: Iterable[object]) -> defaultdict[object, list[int]]:
    """The rows at which each key occurs."""
    found = defaultdict(list)
    for row, key in enumerate(keys):
        found[key].append(row)
    return found


def _table(name: str, row: type[R]) -> "cached_property[Table[R]]":
    def load(tables: "Tables") -> Table[R]:
        return Table(tables.table_path(name), tables.read(name, row))

    return cached_property(load)


class Tables:
    """The 13 tables of one version, as in `tables.sample[token].timestamp`."""

    log = _table("log", rows.Log)
    map = _table("map", rows.Map)
    scene = _table("scene", rows.Scene)
    sample = _table("sample", rows.Sample)
    sample_data = _table("sample_data", rows.SampleData)
    ego_pose = _table("ego_pose", rows.EgoPose)
    calibrated_sensor = _table("calibrated_sensor", rows.CalibratedSensor)
    sensor = _table("sensor", rows.Sensor)
    sample_annotation = _table("sample_annotation", rows.SampleAnnotation)
    instance = _table("instance", rows.Instance)
    category = _table("category", rows.Named)
    attribute = _table("attribute", rows.Named)
    visibility = _table("visibility", rows.Visibility)

    def __init__(self, root: Path, version: str) -> None:
        self.root, self.version = root, version

    def table_path(self, name: str) -> Path:
        return self.root / self.version / f"{name}.json"

    def sensor_of(self, calibrated_sensor_token: str) -> rows.Sensor:
        return self.sensor[self.calibrated_sensor[calibrated_sensor_token].sensor_token]

    def read(self, name: str, row: type[S]) -> Iterator[S]:
        """Go through a table afresh. A row type with fewer fields takes less time."""
        return read_rows(self.table_path(name), row)
