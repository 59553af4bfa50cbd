"""`actionkernels extract`: dense trajectories of videos."""

import click


@click.command()
def extract() -> None:
    """Extract dense trajectories from videos."""
    raise click.ClickException("extraction is not available in this build")
