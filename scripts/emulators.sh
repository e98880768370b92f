#!/usr/bin/env bash
# Makes CACHE_DIR/TARGET/python for three targets: each runs that platform's CPython, with NumPy and pytest.
# Usage, in the repository's root: emulators.sh CACHE_DIR PYTHON. It needs Debian, micromamba, and root the first time.
set -euo pipefail
cache=$1 host=$2

packages=(debian-archive-keyring libc6-arm64-cross mmdebstrap qemu-user)
if ! dpkg -s "${packages[@]}" >/dev/null 2>&1; then
    apt-get update --quiet=2
    DEBIAN_FRONTEND=noninteractive apt-get install --quiet=2 --no-install-recommends "${packages[@]}" >/dev/null
fi

# conda DIRECTORY SUBDIR PACKAGE...
conda() {
    rm -rf "$1"
    micromamba create --yes --quiet --prefix "$1" -c conda-forge --platform "${@:2}"
}

# fill SITE_PACKAGES VERSION PLATFORM PACKAGE...
fill() {
    "$host" -m pip install --quiet --root-user-action=ignore --upgrade --only-binary=:all: --no-compile \
        --target "$1" --python-version "$2" --platform "$3" numpy pytest "${@:4}"
}

# finish WORD... writes $here/python last, so that it stands for a whole installation.
# Without bytecode, each start under emulation would take seconds.
finish() {
    { echo '#!/usr/bin/env bash' && printf '%q ' exec env -u PYTHONDONTWRITEBYTECODE "$@" && echo '"$@"'; } >"$here/partial"
    chmod +x "$here/partial"
    mv "$here/partial" "$here/python"
}

# With PYTHONEXECUTABLE, the interpreters that a test starts go the same way.
here=$cache/linux-x86_64
if [[ ! -x $here/python ]]; then
    conda "$here/conda" linux-64 python=3.11
    fill "$here/conda/lib/python3.11/site-packages" 3.11 manylinux_2_28_x86_64
    rm -rf "$here/debian11"
    mmdebstrap --quiet --variant=extract --include=libc6,libstdc++6,zlib1g bullseye "$here/debian11"
    glibc=$here/debian11/lib/x86_64-linux-gnu
    finish "PYTHONEXECUTABLE=$here/python" "PYTHONHOME=$here/conda" \
        "$glibc/ld-2.31.so" --inhibit-cache --library-path "$glibc:$here/debian11/usr/lib/x86_64-linux-gnu" \
        "$here/conda/bin/python3.11"
fi

here=$cache/linux-aarch64
if [[ ! -x $here/python ]]; then
    conda "$here/conda" linux-aarch64 python=3.13
    fill "$here/conda/lib/python3.13/site-packages" 3.13 manylinux_2_28_aarch64
    finish "PYTHONEXECUTABLE=$here/python" "PYTHONHOME=$here/conda" DLPACKGO_TEST_QEMU=1 \
        qemu-aarch64 -cpu cortex-a72 -L /usr/aarch64-linux-gnu "$here/conda/bin/python3.13"
fi

here=$cache/windows-x86_64
if [[ ! -x $here/python ]]; then
    conda "$here/conda" win-64 python=3.13
    conda "$here/go" win-64 go=1.26
    conda "$here/gcc" win-64 m2w64-gcc # Zig cannot lock its cache under Wine
    fill "$here/conda/Lib/site-packages" 3.13 win_amd64 \
        colorama pip pybindgen==0.22.1 pyproject-metadata setuptools

    # Under Wine 8, Go cannot delete a directory. So this is Debian 13's Wine 10, with the libraries that it needs.
    rm -rf "$here/debian13" "$here/wine"
    mmdebstrap --quiet --variant=extract --include=wine64 trixie "$here/debian13"
    usr=$here/debian13/usr
    libraries=$usr/lib/x86_64-linux-gnu
    "${host%/*}/patchelf" --set-interpreter "$libraries/ld-linux-x86-64.so.2" --force-rpath --set-rpath "$libraries" \
        "$usr/lib/wine/wine64" "$usr/lib/wine/wineserver64"
    ln -sf wineserver64 "$usr/lib/wine/wineserver"
    ln -s . "$usr/share/wine/wine"
    cp "$usr/x86_64-w64-mingw32/lib/zlib1.dll" "$libraries/wine/x86_64-windows"
    # NumPy needs functions that only Microsoft's C library has.
    wine=("WINEPREFIX=$here/wine" WINEDEBUG=-all 'WINEDLLOVERRIDES=ucrtbase=n,b;winewayland.drv,winex11.drv='
        "WINEPATH=Z:$here/conda/Library/bin;Z:$here/go/bin;Z:$here/gcc/Library/mingw-w64/bin")
    env "${wine[@]}" "$usr/lib/wine/wine64" wineboot --init
    env "${wine[@]}" "$usr/lib/wine/wineserver" --wait
    cp "$usr/x86_64-w64-mingw32/lib/zlib1.dll" "$here/wine/drive_c/windows/system32"
    finish "${wine[@]}" "$usr/lib/wine/wine64" "$here/conda/python.exe"
fi

[[ -x $cache/tools/bin/actionlint ]] || conda "$cache/tools" linux-64 actionlint
