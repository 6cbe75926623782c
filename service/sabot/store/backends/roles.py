"""A role's short-lived credentials for a bucket."""

import os
from xml.etree.ElementTree import ParseError

import urllib3
from minio.credentials.credentials import Credentials
from minio.credentials.providers import IamAwsProvider, Provider

from sabot.errors import Unusable
from sabot.store.backends.folder import ArchiveError

_TIMEOUT_SECONDS = 5


class Role(Provider):
    """Asks `url`, and no other address. The platform's `AWS_*` variables say which protocol it speaks."""

    def __init__(self, url: str) -> None:
        if os.environ.get("AWS_CONTAINER_CREDENTIALS_FULL_URI", url).rstrip("/") not in ("", url.rstrip("/")):
            # minio would ask that address instead.
            raise Unusable("the role's address must be the one in AWS_CONTAINER_CREDENTIALS_FULL_URI")
        self._url = url
        self._provider = IamAwsProvider(
            custom_endpoint=url.rstrip("/") + os.environ.get("AWS_CONTAINER_CREDENTIALS_RELATIVE_URI", ""),
            # No redirects. No retries either: urllib3 logs each with its URL, which may hold a token.
            http_client=urllib3.PoolManager(timeout=_TIMEOUT_SECONDS, retries=False),
        )

    def retrieve(self) -> Credentials:
        # minio's own messages quote that URL too.
        try:
            return self._provider.retrieve()
        except (urllib3.exceptions.HTTPError, OSError) as error:
            cause = type(error).__name__
        except (ValueError, LookupError, TypeError, AttributeError, ParseError) as error:
            _, is_refusal, status = str(error).rpartition("failed with HTTP status code ")
            cause = f"it answered {status}" if is_refusal else "its reply or the token file cannot be read"
        raise ArchiveError(f"the role's credentials cannot be fetched from {self._url}: {cause}")
