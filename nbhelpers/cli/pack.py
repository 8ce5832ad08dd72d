import click


@click.command("pack")
@click.argument("out", metavar="OUT.zip")
@click.option("--dataroot", default="data/nuscenes", show_default=True, help="The teacher's copy of v1.0-mini.")
def command(out: str, dataroot: str) -> None:
    """Pack the files that the lessons read into one small zip for a class."""
    from ..course.bundle import pack

    click.echo(pack(out, dataroot))
