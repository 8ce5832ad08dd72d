import sys
from pathlib import Path

import click


def _names(values: tuple[str, ...]) -> list[str] | None:
    return [name.strip() for value in values for name in value.split(",") if name.strip()] or None


@click.command("eval")
@click.argument("results")
@click.option("--dataroot", required=True, envvar="NUSCENES", metavar="DIR", help="The folder that holds v1.0-mini/.")
@click.option("--version", metavar="NAME", help="Such as v1.0-trainval. By default, the one that fits the file.")
@click.option("--eval-set", "--eval_set", metavar="SPLIT", help="Such as val. By default, the one that fits the file.")
@click.option("--output-dir", "--output_dir", metavar="DIR", help="Write the devkit's two metrics files here.")
@click.option("--config-path", "--config_path", metavar="FILE", help="A config file of the devkit.")
@click.option("--plots", is_flag=True, help="Also draw the curves, into plots/ in the output folder.")
@click.option("--only-predicted", is_flag=True, help="Score only the samples that the file has.")
@click.option("--scenes", multiple=True, metavar="A,B", help="Score only these scenes.")
@click.option("--classes", multiple=True, metavar="A,B", help="Score only these classes; vehicle=car+bus makes one.")
@click.option("--distance", type=(float, float), metavar="NEAR FAR", help="Score only this band, in metres.")
@click.option("--sector", type=(float, float), metavar="FROM TO", help="Score only these bearings: 0 ahead, 90 left.")
@click.option("--camera", metavar="CHANNEL", help="Score only the sector that this camera sees.")
def command(
    results: str,
    dataroot: str,
    version: str | None,
    eval_set: str | None,
    output_dir: str | None,
    config_path: str | None,
    plots: bool,
    only_predicted: bool,
    scenes: tuple[str, ...],
    classes: tuple[str, ...],
    distance: tuple[float, float] | None,
    sector: tuple[float, float] | None,
    camera: str | None,
) -> None:
    """Compute mAP and NDS for a results file.

    The default is the official score. With a part of the data or other settings, it is marked unofficial.
    """
    from .. import doctor, metrics

    if plots and not output_dir:
        raise click.UsageError("--plots needs --output-dir, to say where the pictures go.")
    members = {text.partition("=")[0]: text.split("=")[-1].split("+") for text in _names(classes) or ()}
    subset = metrics.Subset(scenes=_names(scenes), classes=members, distance=distance, sector_deg=sector, camera=camera)
    config = metrics.read_config(config_path) if config_path else metrics.OFFICIAL
    if sys.stderr.isatty():
        click.echo("Reading the results and the tables ...", err=True)
    result = metrics.evaluate_file(results, dataroot, version, eval_set, config, subset, only_predicted)
    click.echo(result)
    # The table explains absent classes itself, and its arithmetic is our own.
    if codes := [code for code in doctor.examine_score(result).codes if code not in ("absent-classes", "nds-mismatch")]:
        click.echo(
            f"\nThis score has the fingerprint of a known bug ({', '.join(codes)}). To test that, and to repair the "
            "file, run `nbhelpers doctor` on it with the same --dataroot."
        )
    if output_dir:
        metrics.save_evaluation(result, output_dir)
        if plots:
            from .. import draw

            draw.save_curves(result, Path(output_dir).expanduser() / "plots")
