"""Files in an S3-compatible bucket."""

import os
import re
from collections.abc import Iterator
from contextlib import closing, contextmanager
from typing import IO, Any, BinaryIO, cast
from urllib.parse import urlsplit
from xml.etree.ElementTree import ParseError

import urllib3
from minio import Minio
from minio.credentials.providers import StaticProvider
from minio.error import MinioException, S3Error
from minio.helpers import BaseURL

from sabot.errors import Unusable
from sabot.store.backends.folder import ArchiveError, NotInArchive
from sabot.store.backends.login import Login
from sabot.store.backends.roles import Role

_TIMEOUT_SECONDS = 10
# Five retries within about six seconds. `SlowDown` comes as 503, or from some servers as 429. Every request may be
# repeated, because a repeat writes the same bytes. A server that is silent is tried only twice.
RETRIES = urllib3.Retry(
    total=5,
    connect=1,
    read=1,
    other=1,
    redirect=False,
    status_forcelist=(429, *range(500, 600)),
    allowed_methods=None,
    backoff_factor=0.2,
    backoff_jitter=0.1,
    respect_retry_after_header=False,
    raise_on_status=False,
)
# minio does not find the region in AWS's older addresses, which have a dash before it.
_DASHED_REGION = re.compile(r"\As3-(?=[a-z]{2}(-gov)?-[a-z]+-[0-9]\.amazonaws\.com\Z)")


class _NotS3(Exception):
    pass


class _Connections(urllib3.PoolManager):
    """Refuses a reply that is not S3's. minio would take a proxy's page for a file, or for an empty list."""

    def urlopen(self, method: str, url: str, redirect: bool = True, **options: Any) -> Any:  # type: ignore[override]
        reply = super().urlopen(method, url, redirect=False, **options)
        kind = reply.headers.get("Content-Type", "").partition(";")[0].strip().lower()
        if reply.status >= 300:
            is_s3 = b"<Error" in reply.data
            # minio parses an error only if it has this type, and some servers send text/xml.
            reply.headers["Content-Type"] = "application/xml"
        else:
            is_s3 = b"ListBucketResult" in reply.data if "list-type=" in url else "html" not in kind
        if not is_s3:
            reply.close()
            raise _NotS3(f"{reply.status} with {kind[:60] or 'no content type'}")
        return reply


class Bucket:
    def __init__(self, url: str, login: Login, what: str = "the archive") -> None:
        """`url` has the form `https://server/bucket/optional/prefix`. Errors call the bucket's content `what`."""
        parts, self._what = urlsplit(url), what
        self._bucket, _, prefix = parts.path.strip("/").partition("/")
        self._prefix, server = prefix and f"{prefix}/", _DASHED_REGION.sub("s3.", parts.netloc)
        try:
            self._client = Minio(
                server,
                secure=parts.scheme == "https",
                region=login.region or BaseURL(f"{parts.scheme}://{server}", None).region or "us-east-1",
                credentials=Role(login.role_url)
                if login.role_url
                else StaticProvider(login.access_key, login.secret_key, login.session_token or None),
                http_client=_Connections(timeout=_TIMEOUT_SECONDS, retries=RETRIES, maxsize=16),
            )
        except ValueError as error:
            raise Unusable(f"{what}'s address cannot be used: {error}") from None

    def put(self, name: str, content: IO[bytes]) -> None:
        size = content.seek(0, os.SEEK_END)
        content.seek(0)
        with self._as_archive_errors(name):
            self._client.put_object(self._bucket, self._prefix + name, cast(BinaryIO, content), size)

    def get(self, name: str, start: int = 0, length: int | None = None) -> bytes:
        with (
            self._as_archive_errors(name),
            closing(self._client.get_object(self._bucket, self._prefix + name, start, length or 0)) as reply,
        ):
            return reply.read()

    def names(self, folder: str) -> list[str]:
        with self._as_archive_errors(folder):
            found = self._client.list_objects(self._bucket, f"{self._prefix}{folder}/")
            return sorted(str(each.object_name).rpartition("/")[2] for each in found if not each.is_dir)

    def delete(self, name: str) -> None:
        with self._as_archive_errors(name):
            self._client.remove_object(self._bucket, self._prefix + name)

    @contextmanager
    def _as_archive_errors(self, name: str) -> Iterator[None]:
        bucket = f"{self._what}'s bucket"
        try:
            yield
        except S3Error as error:
            if error.code == "NoSuchKey":
                raise NotInArchive(name, self._what) from None
            region = error.response.headers.get("x-amz-bucket-region")
            raise ArchiveError(
                f"{bucket} refused {name}: {error.code or 'no reason given'}"
                + (f"; its region is {region[:40]}" if region else "")
            ) from None
        except (_NotS3, MinioException, ParseError, ValueError) as error:
            reply = error if isinstance(error, _NotS3) else "with a reply that cannot be read"
            raise ArchiveError(
                f"{bucket} answered {reply} for {name}, and not with S3's XML. Check its address and any proxy"
            ) from None
        except (urllib3.exceptions.HTTPError, OSError) as error:
            raise ArchiveError(f"{bucket} cannot be reached: {type(error).__name__}") from None
