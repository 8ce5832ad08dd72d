import click


@click.command("demo")
@click.argument("folder", required=False, metavar="[DIR]")
@click.option("--own-car", is_flag=True, help="Write an example for `infos --rig` instead (default DIR: my-car).")
def command(folder: str | None, own_car: bool) -> None:
    """Write the generated dataset to DIR (default: data/demo)."""
    from ..demo import write_demo, write_own_car

    if own_car:
        click.echo(f"The example's rig file is {write_own_car(folder or 'my-car')}")
    else:
        click.echo(f"The demo data root is {write_demo(folder or 'data/demo')}")
