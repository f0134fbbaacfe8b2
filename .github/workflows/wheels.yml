# Builds and tries the manylinux wheels, and keeps them as artifacts of the run. It publishes nothing.
name: Wheels

on:
  push:
    tags: ["v*"]
  workflow_dispatch:

permissions:
  contents: read

jobs:
  wheel:
    name: Python ${{ matrix.python }}
    runs-on: ubuntu-24.04
    # The wheels need the glibc of the system that builds them, so this is the oldest one that hotkern is tested on.
    container: python:${{ matrix.python }}-bookworm
    timeout-minutes: 45
    strategy:
      fail-fast: false
      matrix:
        # The wheel of 3.12 uses the stable ABI, and serves all later versions.
        python: ["3.10", "3.11", "3.12"]
    steps:
      - uses: actions/checkout@v4
      - run: scripts/install-packages build run wheel
      - run: scripts/build-wheel build/wheels
      - run: scripts/check-wheel build/wheels/*.whl cu12 cu13
      - uses: actions/upload-artifact@v4
        with:
          name: wheel-${{ matrix.python }}
          path: build/wheels/*.whl
          if-no-files-found: error
