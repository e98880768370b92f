#!/usr/bin/env bash
# Prints the path of another CPython for the tests, which it installs if need be.
# Usage, in the repository's root: other-python.sh CACHE_DIR VERSION CONDA_PACKAGE [PIP_ARGUMENT]...
set -euo pipefail
cache=$1 version=$2 package=$3
shift 3
python=$cache/conda$version/bin/python$version

if "python$version" -c '' 2>/dev/null; then
    # A virtual environment, so that nothing is installed into somebody's own interpreter.
    python=$cache/venv$version/bin/python
    [[ -x $python ]] || "python$version" -m venv "$cache/venv$version" >&2
elif [[ ! -x $python ]]; then
    if ! command -v micromamba >/dev/null; then
        echo "no CPython $version: put python$version on PATH, or install micromamba" >&2
        exit 1
    fi
    micromamba create --yes --quiet --prefix "$cache/conda$version" -c conda-forge "$package" pip >&2
fi

if (($#)); then
    "$python" -m pip install --quiet --root-user-action=ignore "$@" >&2
fi
echo "$python"
