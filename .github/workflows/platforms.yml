# The README's commands on real Windows, macOS and Arm machines.
name: Platforms

on:
  push:
    branches: [main]
  pull_request:
  workflow_dispatch:

permissions:
  contents: read

jobs:
  test:
    strategy:
      fail-fast: false
      matrix:
        os: [windows-latest, macos-latest, ubuntu-24.04-arm]
        python: ["3.11", "3.14"]
    runs-on: ${{ matrix.os }}
    timeout-minutes: 30
    env:
      SCRIPTS: ${{ matrix.os == 'windows-latest' && '.venv/Scripts' || '.venv/bin' }}
    steps:
      - uses: actions/checkout@v5
      - uses: actions/setup-python@v6
        with:
          python-version: ${{ matrix.python }}
      - run: python -m venv .venv
      - run: ${{ env.SCRIPTS }}/pip install -q -e . pytest hypothesis
      - run: ${{ env.SCRIPTS }}/basket demo
      - run: ${{ env.SCRIPTS }}/pytest -q tests/platforms
