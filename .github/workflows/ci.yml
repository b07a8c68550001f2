name: CI
on:
  push:
    branches: [main]
  pull_request:
permissions:
  contents: read
jobs:
  check:
    runs-on: ubuntu-latest
    container: python:3.11-bookworm
    timeout-minutes: 60
    steps:
      - uses: actions/checkout@v4
      - run: bash .ci/run

  portable:
    strategy:
      fail-fast: false
      matrix:
        os: [ubuntu-latest, macos-latest, windows-latest]
    runs-on: ${{ matrix.os }}
    timeout-minutes: 45
    defaults:
      run:
        shell: bash
    env:
      UV_PYTHON: "3.14" # the newest that is allowed, and so the one that a new user gets
    steps:
      - uses: actions/checkout@v4
      - run: pipx install uv
      - name: Install the wheel, with no compiler
        run: |
          uv build --wheel
          uv tool run --no-build --from dist/*.whl doorstep status
      - name: Run the tests that need no server and no POSIX signal
        env:
          PYTHONUTF8: "1" # for the tests' own files
        run: >
          uv run --group dev pytest -n 2 -k "not postgresql"
          tests/cli tests/exports tests/extract tests/history tests/match tests/normalise tests/places
          tests/profiles tests/search tests/submissions tests/alerts/test_mail_servers.py
          tests/web/pages/test_bundle.py tests/web/pages/test_properties.py tests/web/pages/test_webhooks.py

  containers:
    runs-on: ubuntu-latest
    timeout-minutes: 20
    steps:
      - uses: actions/checkout@v4
      - run: docker compose up --build --wait
      - run: pipx run uv run --group dev pytest tests/jobs/cluster/test_containers.py
