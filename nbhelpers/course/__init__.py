"""The teaching tools that the lessons call."""

from .checking import check
from .lab import copy_lessons, open_lab
from .lesson import Lesson, begin, demo_data, devkit
from .sliders import explore
from .source import show_source
