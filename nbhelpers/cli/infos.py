import gc

import click


@click.command("infos")
@click.option("--dataroot", required=True, metavar="DIR", help="The folder that holds v1.0-mini/ or another version.")
@click.option("--out-dir", required=True, metavar="DIR", help="Where to write nuscenes_infos_temporal_*.pkl.")
@click.option("--version", metavar="NAME", help="Default: the one that is there, and mini if there are several.")
@click.option("--no-can-bus", is_flag=True, help="Do without the CAN bus download: its numbers become zero.")
def command(dataroot: str, out_dir: str, version: str | None, no_can_bus: bool) -> None:
    """Write BEVFormer's info files.

    They name each image by way of the data root as you give it here, so run this where you will run BEVFormer.
    """
    from ..bevformer import write_infos

    gc.disable()  # Infos are millions of small lists without cycles, which the collector would search again and again.
    try:
        counts, missing = write_infos(dataroot, out_dir, version, can_bus=not no_can_bus)
    finally:
        gc.enable()
    for path, count in counts.items():
        click.echo(f"Wrote {count:,} infos to {path}")
    if missing:
        click.echo(
            f"Warning: {len(missing):,} of the keyframes' images and LiDAR files are missing, such as {missing[0]}. "
            "The infos are complete, but BEVFormer will stop at the first image that it cannot open.",
            err=True,
        )
