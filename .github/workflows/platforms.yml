# Runs on real systems what `make test-all` runs under emulation, or cannot run at all.
name: platforms

on: [push, pull_request]

permissions:
  contents: read

jobs:
  build:
    runs-on: ubuntu-latest
    steps:
      - uses: actions/checkout@v5
      - uses: actions/setup-go@v6
        with:
          go-version: stable
      - uses: actions/setup-python@v6
        with:
          python-version: "3.13"
      - run: pip install ".[cross]"
      - run: python tests/platforms/wheels.py wheels
      - uses: actions/upload-artifact@v5
        with:
          name: wheels
          path: wheels

  test:
    needs: build
    strategy:
      fail-fast: false
      matrix:
        include:
          - { target: linux-x86_64, os: ubuntu-latest }
          - { target: linux-aarch64, os: ubuntu-24.04-arm }
          - { target: macos-arm64, os: macos-latest }
          - { target: macos-x86_64, os: macos-15-intel }
          - { target: windows-x86_64, os: windows-latest }
    runs-on: ${{ matrix.os }}
    defaults:
      run:
        shell: bash
    steps:
      - uses: actions/checkout@v5
      - uses: actions/setup-python@v6
        with:
          python-version: "3.13"
      - uses: actions/download-artifact@v6
        with:
          name: wheels
          path: wheels
      - run: pip install numpy pytest
      - name: Test the wheels that Linux built
        run: python tests/platforms/portable.py wheels/${{ matrix.target }}
      - uses: actions/setup-go@v6
        with:
          go-version: stable
      - name: Build here
        run: |
          pip install .
          python tests/platforms/native.py
