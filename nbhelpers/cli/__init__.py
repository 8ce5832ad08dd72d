"""The `nbhelpers` command: argument parsing only.

Each module here defines one `command`, and imports its work late, so that `--help` is quick.
"""

import importlib
import pkgutil
import sys

import click

from ..errors import InputError


@click.group(context_settings={"help_option_names": ["-h", "--help"]})
@click.version_option(package_name="nbhelpers")
def commands() -> None:
    """A hands-on course on nuScenes. Begin with `nbhelpers lab`."""


for module in pkgutil.iter_modules(__path__):
    commands.add_command(importlib.import_module(f"{__name__}.{module.name}").command)


def main() -> None:
    try:
        commands()
    except InputError as error:
        sys.exit(str(error))
    except OSError as error:
        problem = f"Cannot use {error.filename or 'a file'}: {error.strerror or error}."
        sys.exit(f"{problem} Check the path, its permissions and the free space.")
