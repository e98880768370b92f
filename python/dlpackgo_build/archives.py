"""Writes wheels and sdists. The same files always give the same bytes."""

import base64
import csv
import gzip
import hashlib
import io
import os
import tarfile
import zipfile
from collections.abc import Mapping
from pathlib import Path

# 1980-01-01, the earliest time that a zip file can hold.
EPOCH = 315532800


def write_wheel(
    directory: Path, stem: str, tag: str, files: Mapping[str, bytes], dist_info: Mapping[str, bytes]
) -> str:
    """Write a wheel and return its file name. stem is "name-version"; WHEEL and RECORD are added."""
    info = f"{stem}.dist-info"
    header = {"Wheel-Version": "1.0", "Generator": "dlpackgo", "Root-Is-Purelib": "false", "Tag": tag}
    entries = dict(sorted(files.items()))
    entries |= {f"{info}/{name}": data for name, data in sorted(dist_info.items())}
    entries[f"{info}/WHEEL"] = "".join(f"{key}: {value}\n" for key, value in header.items()).encode()

    record = io.StringIO()
    rows = csv.writer(record, lineterminator="\n")
    for name, data in entries.items():
        digest = base64.urlsafe_b64encode(hashlib.sha256(data).digest()).rstrip(b"=").decode()
        rows.writerow([name, f"sha256={digest}", len(data)])
    rows.writerow([f"{info}/RECORD", "", ""])
    entries[f"{info}/RECORD"] = record.getvalue().encode()

    # The wheel is written under another name first, so that it appears whole or not at all.
    path = directory / f"{stem}-{tag}.whl"
    partial = directory / f".{stem}-{tag}.{os.getpid()}"
    directory.mkdir(parents=True, exist_ok=True)
    try:
        with zipfile.ZipFile(partial, "w") as archive:
            for name, data in entries.items():
                entry = zipfile.ZipInfo(name, date_time=(1980, 1, 1, 0, 0, 0))
                entry.external_attr = (0o100755 if name.endswith(".so") else 0o100644) << 16
                # Compression is a visible part of a rebuild, and higher levels save only a few percent.
                archive.writestr(entry, data, zipfile.ZIP_DEFLATED, compresslevel=3)
        partial.replace(path)
    finally:
        partial.unlink(missing_ok=True)
    return path.name


def write_sdist(directory: Path, stem: str, files: Mapping[str, bytes]) -> str:
    """Write an sdist and return its file name."""
    path = directory / f"{stem}.tar.gz"
    with (
        gzip.GzipFile(path, "wb", mtime=EPOCH) as compressed,
        tarfile.open(fileobj=compressed, mode="w", format=tarfile.PAX_FORMAT) as archive,
    ):
        for name, data in sorted(files.items()):
            entry = tarfile.TarInfo(f"{stem}/{name}")
            entry.size = len(data)
            entry.mtime = EPOCH
            archive.addfile(entry, io.BytesIO(data))
    return path.name
