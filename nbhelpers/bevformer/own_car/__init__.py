"""BEVFormer's infos for a car of one's own, from a rig file, an odometry file and timestamped images."""

from .convert import Drive, build_infos, write_infos
from .export import export_drive
from .mounts import LEVEL_CAMERA, VIRTUAL_LIDAR
from .odometry import read_odometry
from .rig import Camera, Rig, read_rig
from .timing import timed_files
from .undistort import pinhole_for, source_pixels, undistorter
