"""An archive in an S3-compatible bucket."""

import os
import re
from collections.abc import Iterator
from contextlib import closing, contextmanager
from typing import IO, BinaryIO, cast
from urllib.parse import urlsplit

import urllib3
from minio import Minio
from minio.error import MinioException, S3Error

from sabot.errors import Unusable
from sabot.store.backends.folder import ArchiveError, NotInArchive

_TIMEOUT_SECONDS = 10


@contextmanager
def _as_archive_errors(name: str) -> Iterator[None]:
    try:
        yield
    except MinioException as error:
        # minio does not parse an error that comes as text/xml, which some servers send.
        unparsed = re.search(r"<Code>(\w+)</Code>", str(error))
        code = error.code if isinstance(error, S3Error) else unparsed and unparsed[1]
        if code == "NoSuchKey":
            raise NotInArchive(name) from None
        raise ArchiveError(f"the archive's bucket refused {name}: {code or 'no reason given'}") from None
    except (urllib3.exceptions.HTTPError, OSError) as error:
        raise ArchiveError(f"the archive's bucket cannot be reached: {type(error).__name__}") from None


class Bucket:
    def __init__(self, url: str, access_key: str, secret_key: str, region: str) -> None:
        """`url` has the form `https://server/bucket/optional/prefix`."""
        parts = urlsplit(url)
        self._bucket, _, prefix = parts.path.strip("/").partition("/")
        self._prefix = prefix and f"{prefix}/"
        try:
            self._client = Minio(
                parts.netloc,
                access_key=access_key,
                secret_key=secret_key,
                secure=parts.scheme == "https",
                region=region,
                http_client=urllib3.PoolManager(timeout=_TIMEOUT_SECONDS, retries=1, maxsize=16),
            )
        except ValueError as error:
            raise Unusable(f"the archive's address cannot be used: {error}") from None

    def put(self, name: str, content: IO[bytes]) -> None:
        size = content.seek(0, os.SEEK_END)
        content.seek(0)
        with _as_archive_errors(name):
            self._client.put_object(self._bucket, self._prefix + name, cast(BinaryIO, content), size)

    def get(self, name: str, start: int = 0, length: int | None = None) -> bytes:
        with (
            _as_archive_errors(name),
            closing(self._client.get_object(self._bucket, self._prefix + name, start, length or 0)) as reply,
        ):
            return reply.read()

    def names(self, folder: str) -> list[str]:
        with _as_archive_errors(folder):
            found = self._client.list_objects(self._bucket, f"{self._prefix}{folder}/")
            return sorted(str(each.object_name).rpartition("/")[2] for each in found if not each.is_dir)

    def delete(self, name: str) -> None:
        with _as_archive_errors(name):
            self._client.remove_object(self._bucket, self._prefix + name)
