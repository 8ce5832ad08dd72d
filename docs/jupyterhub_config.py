"""JupyterHub for a class, with one read-only copy of the course and of the data. See teaching.md."""

c = get_config()  # noqa: F821

COURSE = "/srv/course"

c.JupyterHub.bind_url = "http://127.0.0.1:8000"  # Put your HTTPS proxy in front of this.
c.Authenticator.allowed_groups = {"students"}  # Unix accounts in this group log in with their passwords.
c.Spawner.environment = {"NUSCENES": f"{COURSE}/nuscenes", "NBHELPERS_CACHE": f"{COURSE}/cache"}
c.Spawner.default_url = "/lab/tree/my-lessons/00_start_here.ipynb"
c.Spawner.http_timeout = 120

# Each student copies the lessons as themselves, at every login. Their edits are never overwritten.
COPY = "from pathlib import Path; from nbhelpers.course import copy_lessons; copy_lessons(Path('my-lessons'))"
c.Spawner.cmd = ["sh", "-c", f'{COURSE}/env/bin/python -c "{COPY}" && exec {COURSE}/env/bin/jupyterhub-singleuser']
