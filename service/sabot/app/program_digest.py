"""The digest of Sabot's installed files. docs/incidents.md gets the same value from `sha256sum`."""

import os
from collections.abc import Iterator
from hashlib import sha256
from importlib.util import find_spec
from pathlib import Path

_PACKAGES = ("sabot", "sabot_workers")


def program_listing() -> bytes:
    """What `sha256sum` prints for the files, sorted by name."""
    files = sorted(each for package in _PACKAGES for each in _files_of(package))
    return b"".join(b"%s  %s\n" % (digest_of(path.read_bytes()).encode(), name) for name, path in files)


def digest_of(content: bytes) -> str:
    return sha256(content).hexdigest()


def _files_of(package: str) -> Iterator[tuple[bytes, Path]]:
    if not ((spec := find_spec(package)) and spec.origin):
        raise FileNotFoundError(f"the package {package} is not installed")
    root = Path(spec.origin).parent
    # Python would import through a link, so follow links.
    for folder, inner, names in os.walk(root, onerror=_fail, followlinks=True):
        inner[:] = (each for each in inner if each != "__pycache__")
        for path in filter(Path.is_file, (Path(folder, name) for name in names)):
            yield os.fsencode(path.relative_to(root.parent)), path


def _fail(error: OSError) -> None:
    raise error
