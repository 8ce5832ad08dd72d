import click


@click.command("grade")
@click.argument("folder", metavar="DIR")
@click.option("--out", required=True, metavar="FILE.csv", help="The table to write: a row for each notebook.")
@click.option(
    "--time-limit", type=click.FloatRange(min=1), default=120, show_default=True, help="Seconds for each notebook."
)
def command(folder: str, out: str, time_limit: float) -> None:
    """Judge the exercises in handed-in notebooks.

    This runs the students' code with your rights. It is no sandbox.
    """
    from ..course.grading import grade

    marks = grade(folder, out, time_limit)
    click.echo(f"{len(marks)} notebooks graded into {out}; {sum(bool(mark.note) for mark in marks)} have a note.")
