import click


@click.command("demo")
@click.argument("folder", default="data/demo", metavar="[DIR]")
def command(folder: str) -> None:
    """Write the generated dataset to DIR (default: data/demo)."""
    from ..demo import write_demo

    click.echo(f"The demo data root is {write_demo(folder)}")
