from pathlib import Path

import click


@click.command("lab", context_settings={"ignore_unknown_options": True})
@click.option("--no-browser", is_flag=True, help="Print the address instead of opening it.")
@click.option("--port", type=int, help="The port for JupyterLab.")
@click.argument("words", nargs=-1, type=click.UNPROCESSED, metavar="[DIR] [JUPYTER OPTIONS]")
def command(no_browser: bool, port: int | None, words: tuple[str, ...]) -> None:
    """Open your own copy of the lessons in JupyterLab.

    The copy is in DIR (default: my-lessons). A lesson that is already there is never overwritten.
    """
    from ..course import open_lab

    folder, *options = words if words and not words[0].startswith("-") else ("my-lessons", *words)
    open_lab(Path(folder), [*options, *["--no-browser"] * no_browser, *([] if port is None else [f"--port={port}"])])
