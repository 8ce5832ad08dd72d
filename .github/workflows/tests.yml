name: tests

on:
  push:
    branches: [main]
  pull_request:
  schedule:
    - cron: "17 3 * * 1"
  workflow_dispatch:

permissions:
  contents: read

jobs:
  demo:
    runs-on: ubuntu-latest
    timeout-minutes: 20
    strategy:
      fail-fast: false
      matrix:
        python: ["3.10", "3.11", "3.12"]
    steps:
      - uses: actions/checkout@v4
      - uses: astral-sh/setup-uv@v6
        with:
          python-version: ${{ matrix.python }}
      - run: uv run pytest

  lint-and-site:
    runs-on: ubuntu-latest
    timeout-minutes: 20
    steps:
      - uses: actions/checkout@v4
      - uses: astral-sh/setup-uv@v6
        with:
          python-version: "3.11"
      - run: uv sync --all-groups
      - run: uv run ruff check && uv run ruff format --check
      - run: uv run mypy && uv run lint-imports
      - run: uv run python tools/build_site.py

  official-mini:
    # Running this job accepts Motional's terms on behalf of the repository's owner. It keeps none of the data.
    if: github.event_name == 'schedule' || github.event_name == 'workflow_dispatch'
    runs-on: ubuntu-latest
    timeout-minutes: 90
    steps:
      - uses: actions/checkout@v4
      - uses: astral-sh/setup-uv@v6
        with:
          python-version: "3.11"
      - run: uv run nbhelpers fetch --yes mini
      - run: uv run pytest --dataroot data/nuscenes
      - run: uv run nbhelpers fetch --yes can_bus map lidarseg panoptic detections
      - run: uv run pytest --dataroot data/nuscenes notebooks
      - run: uv run nbhelpers pack "$RUNNER_TEMP/class.zip"
