"""The town in the format of the map expansion, version 1.3. It has no traffic lights."""

from collections import defaultdict
from itertools import product
from pathlib import Path
from typing import Any

import msgspec
import numpy as np
from numpy.typing import ArrayLike

from ...geometry import Array, wrap_angle
from . import town
from .maps import SIDE_M
from .mesh import rectangle
from .rig import token
from .schema import LOCATION
from .town import CROSSING, CYCLE_LANE, FRONTS, KERB, LANE, PITCH, STOP_LINE, STREETS
from .world import turn

_DEAD_END = town.EXTENT - 12
_STRETCH = (STOP_LINE, PITCH - STOP_LINE)  # of a street, from one junction to the next


class _Map:
    """Collects records. Shapes are given in the axes of one arm of a junction, which runs along +x."""

    def __init__(self) -> None:
        self.layers: dict[str, dict[str, dict[str, Any]]] = defaultdict(dict)
        self.paths: dict[str, list[dict[str, Any]]] = {}
        self.links: dict[str, dict[str, list[str]]] = defaultdict(lambda: {"incoming": [], "outgoing": []})
        self.stand((0, 0), 0)

    def stand(self, junction: ArrayLike, yaw: float) -> None:
        self.origin, self.yaw = np.append(junction, 0), yaw

    def to_global(self, points: ArrayLike) -> Array:
        return town.to_global(np.asarray(points) @ turn(self.yaw).T + self.origin)[..., :2].round(4)

    def add(self, layer: str, identity: object, **fields: Any) -> str:
        """A record that is added again, as a street is from its other end, keeps its first form."""
        own = token(layer, identity)
        self.layers[layer].setdefault(own, {"token": own, **fields})
        return own

    def nodes(self, points: ArrayLike) -> list[str]:
        return [self.add("node", (x, y), x=x, y=y) for x, y in self.to_global(points).tolist()]

    def line(self, points: ArrayLike) -> str:
        nodes = self.nodes(points)
        return self.add("line", sorted(nodes), node_tokens=nodes)

    def polygon(self, outline: ArrayLike, *holes: ArrayLike) -> str:
        nodes, inner = self.nodes(outline), [{"node_tokens": self.nodes(hole)} for hole in holes]
        return self.add("polygon", sorted(nodes), exterior_node_tokens=nodes, holes=inner)

    def area(self, layer: str, outline: ArrayLike, *holes: ArrayLike, **fields: Any) -> str:
        polygon = self.polygon(outline, *holes)
        return self.add(layer, polygon, polygon_token=polygon, **fields)

    def centre_line(self, lane: str, ends: ArrayLike, length: float, bend: float = 0) -> None:
        """One straight line, or one arc that turns left by `bend`. It starts along the arm's −x."""
        yaws = wrap_angle(town.YAW + self.yaw + np.pi + np.array([0, bend]))
        start, end = np.column_stack([self.to_global(ends), yaws]).tolist()
        arc = {"radius": length / abs(bend), "segment_length": [length, 0.0, 0.0]} if bend else {}
        path = {"start_pose": start, "end_pose": end, "shape": "RSR" if bend < 0 else "LSR", "radius": 999.999}
        self.paths[lane] = [path | {"segment_length": [0.0, length, 0.0]} | arc]


def _kerbs(reach: float, streets: tuple[float, ...]) -> Array:
    """The outline of a grid of streets that end at `reach`, counter-clockwise."""
    side: list[Any] = []
    for street in streets:
        # Past each street's end, the outline goes round the near corners of the next block.
        block = town.block_outline((streets[-1] + PITCH / 2, street + PITCH / 2))
        corners = block[17:11:-1] if street == streets[-1] else block[17:5:-1]
        side += [(reach, street - KERB, 0), (reach, street + KERB, 0), *corners]
    return town.on_four_sides((0, 0), side)


def _lane(plan: _Map) -> tuple[str, str]:
    """The half of the arm on which traffic comes in. Returns the tokens of its lane and its road block."""

    def painted(y: float) -> Array:
        return np.linspace((_STRETCH[1], y, 0), (_STRETCH[0], y, 0), 11)

    def segments(y: float, kind: str) -> list[dict[str, str]]:
        return [{"node_token": node, "segment_type": kind} for node in plan.nodes(painted(y))]

    def edges(width: float) -> dict[str, str]:
        ends = zip(("to", "from"), _STRETCH, strict=True)
        return {f"{end}_edge_line_token": plan.line([(x, 0, 0), (x, width, 0)]) for end, x in ends}

    road = _road_segment(plan, rectangle(_STRETCH, (-KERB, KERB), 0), is_intersection=False)
    block = plan.area("road_block", rectangle(_STRETCH, (0, KERB), 0), **edges(KERB), road_segment_token=road)
    bays = rectangle((22, PITCH - 22), (CYCLE_LANE, KERB), 0)
    plan.area("carpark_area", bays, orientation=float(wrap_angle(town.YAW + plan.yaw + np.pi)), road_block_token=block)
    middle, side, dashes = plan.line(painted(0)), plan.line(painted(LANE)), segments(LANE, "SINGLE_DASHED_WHITE")
    plan.add("road_divider", middle, line_token=middle, road_segment_token=road)
    plan.add("lane_divider", side, line_token=side, lane_divider_segments=dashes)
    dividers: dict[str, Any] = {"left_lane_divider_segments": [], "right_lane_divider_segments": dashes}
    lane = plan.area("lane", rectangle(_STRETCH, (0, LANE), 0), lane_type="CAR", **edges(LANE), **dividers)
    plan.centre_line(lane, painted(LANE / 2)[[0, -1]], _STRETCH[1] - _STRETCH[0])
    return lane, block


def _road_segment(plan: _Map, outline: Array, is_intersection: bool) -> str:
    (drivable,) = plan.layers["drivable_area"]
    return plan.area("road_segment", outline, is_intersection=is_intersection, drivable_area_token=drivable)


def _connector(plan: _Map, quarter_turns: int) -> str:
    """From the arm's stop line across the junction: to the left (1), straight on (0) or to the right (−1)."""
    bend, radius = quarter_turns * np.pi / 2, STOP_LINE + quarter_turns * LANE / 2
    share = np.linspace(0, 1, 13)
    left = -1j * np.exp(1j * bend * share)  # as x + iy
    travel = quarter_turns * radius * (left[0] - left) if bend else -2 * STOP_LINE * share
    middle = STOP_LINE + 1j * LANE / 2 + travel
    outline = np.concatenate([middle - left * LANE / 2, (middle + left * LANE / 2)[::-1], middle[[0, -1]]])
    *corners, start, end = np.column_stack([outline.real, outline.imag, np.zeros(len(outline))])
    connector = plan.area("lane_connector", corners)
    plan.centre_line(connector, [start, end], radius * abs(bend) or 2 * STOP_LINE, bend)
    return connector


def _junction(plan: _Map, center: tuple[float, ...]) -> None:
    plan.stand(center, 0)
    road, sides = _road_segment(plan, _kerbs(STOP_LINE, (0,)), is_intersection=True), np.arange(4) * np.pi / 2
    leaving = []
    for yaw in sides:  # A lane that leaves this junction comes into the next.
        plan.stand(center + PITCH * turn(yaw)[:2, 0], yaw + np.pi)
        leaving.append(_lane(plan)[0])
    for side, yaw in enumerate(sides):
        plan.stand(center, yaw)
        lane, block = _lane(plan)
        plan.area("ped_crossing", rectangle(CROSSING, (-KERB, KERB), 0), road_segment_token=road)
        cues: dict[str, Any] = {"ped_crossing_tokens": [], "traffic_light_tokens": [], "road_block_token": block}
        stop = rectangle((STOP_LINE, STOP_LINE + 2), (0, CYCLE_LANE), 0)
        plan.area("stop_line", stop, stop_line_type="YIELD", **cues)
        for quarter_turns in (1, 0, -1):
            connector = _connector(plan, quarter_turns)
            for first, second in ((lane, connector), (connector, leaving[(side + 2 + quarter_turns) % 4])):
                plan.links[first]["outgoing"].append(second)
                plan.links[second]["incoming"].append(first)


def write_vector_map(root: Path) -> None:
    plan, inner = _Map(), PITCH / 2 - FRONTS
    enclosed = [town.block_outline(center) for center in town.BLOCKS if np.abs(center).max() < PITCH]
    plan.add("drivable_area", "town", polygon_tokens=[plan.polygon(_kerbs(_DEAD_END, STREETS), *enclosed)])
    for x, y in town.BLOCKS:
        plan.area("walkway", town.block_outline((x, y)), rectangle((x - inner, x + inner), (y - inner, y + inner), 0))
    for center in product(STREETS, repeat=2):
        _junction(plan, center)
    content = {
        "version": "1.3",
        "canvas_edge": [SIDE_M, SIDE_M],
        **{layer: list(records.values()) for layer, records in plan.layers.items()},
        "traffic_light": [],
        "arcline_path_3": plan.paths,
        "connectivity": plan.links,
    }
    (root / "maps" / "expansion").mkdir(parents=True)
    (root / "maps" / "expansion" / f"{LOCATION}.json").write_bytes(msgspec.json.encode(content, enc_hook=float))
