"""Downloads from Huawei Cloud's OBS, MinIO and other stores that take version 2 of S3's signatures."""

import base64
import hmac
import http.client
import ipaddress
import re
from contextlib import closing
from dataclasses import dataclass, field
from email.utils import formatdate
from urllib.parse import quote, urlsplit

_SECONDS = 60
_ATTEMPTS = 3
_CHUNK_BYTES = 1 << 20


def split_url(url: str) -> tuple[str, str]:
    """The bucket and the key of `obs://bucket/key`, or of the same with `s3://`."""
    match = re.fullmatch(r"(?:obs|s3)://([a-z0-9][a-z0-9.-]*)/(.*[^/])", url, re.IGNORECASE)
    if not match or match[2].rpartition("/")[2] in (".", ".."):
        raise ValueError(
            f"OBSMindDataset: a file must be named like 'obs://bucket/folder/file', but got {url!r}"
        )
    return match[1], match[2]


@dataclass(frozen=True)
class Client:
    """A `server` without a scheme is reached by HTTPS. No redirect is followed."""

    server: str
    access_key: str
    secret_key: str = field(repr=False)

    def __post_init__(self) -> None:
        self._endpoint()

    def download(self, url: str, target: str) -> None:
        """Writes the object to the file `target`. A failure that may pass is tried again."""
        for _ in range(_ATTEMPTS):
            try:
                status, problem = self._get(*split_url(url), target)
            except (OSError, http.client.HTTPException) as error:
                status, problem = 500, f"{type(error).__name__}: {error}"
            if status == 200:
                return
            if status < 500:
                break
        raise RuntimeError(f"OBSMindDataset: cannot download '{url}' from '{self.server}': {problem}")

    def _endpoint(self) -> tuple[str, str, int | None]:
        parts = urlsplit(self.server if "://" in self.server else f"https://{self.server}")
        if parts.scheme not in ("http", "https") or not parts.hostname or parts.path.strip("/"):
            raise ValueError(
                f"OBSMindDataset: server must be like 'https://host:port', but got {self.server!r}"
            )
        return parts.scheme, parts.hostname, parts.port

    def _get(self, bucket: str, key: str, target: str) -> tuple[int, str]:
        scheme, host, port = self._endpoint()
        resource = f"/{bucket}/{quote(key)}"
        date = formatdate(usegmt=True)
        digest = hmac.digest(self.secret_key.encode(), f"GET\n\n\n{date}\n{resource}".encode(), "sha1")
        headers = {
            "Date": date,
            "Authorization": f"AWS {self.access_key}:{base64.b64encode(digest).decode()}",
        }
        host, path = (f"{bucket}.{host}", f"/{quote(key)}") if _has_subdomains(host) else (host, resource)
        kind = http.client.HTTPSConnection if scheme == "https" else http.client.HTTPConnection
        with closing(kind(host, port or kind.default_port, timeout=_SECONDS)) as connection:
            connection.request("GET", path, headers=headers)
            response = connection.getresponse()
            if response.status != 200:
                code = re.search(r"<Code>(\w+)</Code>", response.read(4096).decode("latin-1"))
                return response.status, f"{response.status} {code[1] if code else response.reason}"
            with open(target, "wb") as file:
                while chunk := response.read(_CHUNK_BYTES):
                    file.write(chunk)
            if response.length:
                raise http.client.IncompleteRead(b"", response.length)
        return 200, ""


def _has_subdomains(host: str) -> bool:
    try:
        ipaddress.ip_address(host)
    except ValueError:
        return "." in host
    return False
