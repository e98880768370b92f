#!/usr/bin/env bash
# Prints the path of a free-threaded CPython 3.14 that has what the tests need.
# Usage, in the repository's root: free-threaded-python.sh CACHE_DIR
set -euo pipefail
cache=$1
python=$cache/py314t/bin/python3.14t

if python3.14t -c '' 2>/dev/null; then
    # A virtual environment, so that nothing is installed into somebody's own interpreter.
    python=$cache/venv314t/bin/python
    [[ -x $python ]] || python3.14t -m venv "$cache/venv314t" >&2
elif [[ ! -x $python ]]; then
    if ! command -v micromamba >/dev/null; then
        echo "no free-threaded CPython: put python3.14t on PATH, or install micromamba" >&2
        exit 1
    fi
    micromamba create --yes --quiet --prefix "$cache/py314t" -c conda-forge python-freethreading=3.14 pip >&2
fi

"$python" -m pip install --quiet --root-user-action=ignore --group free-threaded >&2
echo "$python"
