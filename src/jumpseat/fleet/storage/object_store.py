"""The object store, a folder or S3, for TUF metadata, content-addressed files and events."""

import shutil
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from functools import cached_property
from pathlib import Path
from typing import TYPE_CHECKING, Any, BinaryIO, Protocol

from jumpseat.errors import JumpseatError
from jumpseat.files import fsync_path, write_atomically
from jumpseat.protocol.release import Blob

if TYPE_CHECKING:
    from pyarrow.fs import FileSystem

_PRESIGNED_SECONDS = 900
_KEYS_PER_DELETE = 1000  # S3's limit


class ObjectStore(Protocol):
    """Named files, in a folder or a bucket."""

    def put(self, name: str, content: BinaryIO) -> None: ...

    def get(self, name: str, content: BinaryIO) -> None: ...

    def has_blob(self, blob: Blob) -> bool:
        """Whether the blob is stored already, so that uploading it would change nothing."""

    def locate(self, name: str) -> Path | str:
        """Where a device gets the file: a local path to send, or a URL to redirect to."""

    def address(self, name: str) -> str:
        """The file's permanent location: a path, or an s3:// URL."""

    def list_sizes(self, folder: str = "") -> dict[str, int]:
        """The size in bytes of every file, or of those in a `folder` such as "files/", by name."""

    def remove(self, name: str) -> None:
        """Deletes the file with all its versions, and anything that an interrupted `put` left."""

    def remove_old_versions(self, prefix: str) -> None:
        """Deletes what is kept of replaced and deleted files whose names start with `prefix`."""

    @property
    def filesystem(self) -> "FileSystem":
        """An Arrow filesystem for ranged reads. Its paths are addresses without the scheme."""


class FolderStore:
    """An object store in a local folder, with atomic and durable writes."""

    def __init__(self, folder: Path) -> None:
        self._folder = folder

    def put(self, name: str, content: BinaryIO) -> None:
        path = self.locate(name)
        new_folders = [folder for folder in path.parents if not folder.exists()]
        with write_atomically(path) as partial, partial.open("wb") as file:
            shutil.copyfileobj(content, file)
        for folder in new_folders:
            fsync_path(folder.parent)

    def get(self, name: str, content: BinaryIO) -> None:
        with self.locate(name).open("rb") as file:
            shutil.copyfileobj(file, content)

    def has_blob(self, blob: Blob) -> bool:
        return blob.is_at(self.locate(blob.name))

    def locate(self, name: str) -> Path:
        return self._folder / name

    def address(self, name: str) -> str:
        return str(self.locate(name))

    def list_sizes(self, folder: str = "") -> dict[str, int]:
        paths = filter(Path.is_file, self.locate(folder).rglob("[!.]*"))
        return {str(path.relative_to(self._folder)): path.stat().st_size for path in paths}

    def remove(self, name: str) -> None:
        path = self.locate(name)
        for found in (path, *path.parent.glob(f".{path.name}.*.partial")):
            found.unlink(missing_ok=True)

    def remove_old_versions(self, prefix: str) -> None:
        """A folder keeps none."""

    @cached_property
    def filesystem(self) -> "FileSystem":
        from pyarrow.fs import LocalFileSystem

        return LocalFileSystem()


class S3Store:
    """An object store under an S3 prefix. boto3 finds the endpoint, region and credentials."""

    def __init__(self, url: str) -> None:
        self._url = url
        self._bucket, _, prefix = url.removeprefix("s3://").partition("/")
        self._prefix = f"{prefix.strip('/')}/".lstrip("/")
        if not url.startswith("s3://") or not self._bucket:
            raise JumpseatError(f"{url!r} is not an address such as s3://bucket/prefix.")
        with translate_aws_errors(url):
            self._s3 = _make_client()
        self._regional_client: Any = None

    def put(self, name: str, content: BinaryIO) -> None:
        with translate_aws_errors(self._url):
            self._s3.upload_fileobj(content, self._bucket, self._prefix + name)

    def get(self, name: str, content: BinaryIO) -> None:
        with translate_aws_errors(self._url):
            self._s3.download_fileobj(self._bucket, self._prefix + name, content)

    def has_blob(self, blob: Blob) -> bool:
        with translate_aws_errors(self._url):
            found = self._s3.list_objects_v2(Bucket=self._bucket, Prefix=self._prefix + blob.name)
        return any(one["Size"] == blob.bytes for one in found.get("Contents", ()))

    def locate(self, name: str) -> str:
        where = {"Bucket": self._bucket, "Key": self._prefix + name}
        with translate_aws_errors(self._url):
            return str(
                self._get_regional_client().generate_presigned_url(
                    "get_object", where, _PRESIGNED_SECONDS
                )
            )

    def address(self, name: str) -> str:
        return f"s3://{self._bucket}/{self._prefix}{name}"

    def list_sizes(self, folder: str = "") -> dict[str, int]:
        with translate_aws_errors(self._url):
            found = self._list_objects(folder)
            return {one["Key"].removeprefix(self._prefix): one["Size"] for one in found}

    def remove(self, name: str) -> None:
        with translate_aws_errors(self._url):
            deleted = self._s3.delete_object(Bucket=self._bucket, Key=self._prefix + name)
            if deleted.get("DeleteMarker") or deleted.get("VersionId"):
                self._delete_old_versions(name)

    def remove_old_versions(self, prefix: str) -> None:
        with translate_aws_errors(self._url):
            try:
                self._delete_old_versions(prefix)
            except self._s3.exceptions.ClientError:
                if self._is_versioned():  # any other bucket needs no right to list versions
                    raise

    @cached_property
    def filesystem(self) -> "FileSystem":
        from pyarrow.fs import S3FileSystem

        client = self._get_regional_client().meta
        return S3FileSystem(endpoint_override=client.endpoint_url, region=client.region_name)

    def _get_regional_client(self) -> Any:
        """A client for the bucket's own region. boto3 follows S3's redirects there, but neither a
        presigned URL nor Arrow can."""
        from botocore.exceptions import BotoCoreError

        if not self._regional_client:
            with suppress(BotoCoreError):  # until S3 answers, the configured region stands in
                self._regional_client = _make_client(self._fetch_region())
        return self._regional_client or self._s3

    def _fetch_region(self) -> str | None:
        client = _make_client(retries={"max_attempts": 0}, connect_timeout=3, read_timeout=3)
        try:
            reply = client.head_bucket(Bucket=self._bucket)
        except client.exceptions.ClientError as error:  # a refusal names the region too
            reply = error.response
        region: str | None = reply["ResponseMetadata"]["HTTPHeaders"].get("x-amz-bucket-region")
        return region

    def _delete_old_versions(self, prefix: str) -> None:
        listing = self._s3.get_paginator("list_object_versions")
        pages = list(listing.paginate(Bucket=self._bucket, Prefix=self._prefix + prefix))
        old = [one for page in pages for one in page.get("Versions", ()) if not one["IsLatest"]]
        markers = [one for page in pages for one in page.get("DeleteMarkers", ())]
        for found in (old, markers):  # deleting a marker first would bring its file back
            keys = [{"Key": one["Key"], "VersionId": one["VersionId"]} for one in found]
            for start in range(0, len(keys), _KEYS_PER_DELETE):
                chosen = {"Objects": keys[start : start + _KEYS_PER_DELETE], "Quiet": True}
                reply = self._s3.delete_objects(Bucket=self._bucket, Delete=chosen)
                if errors := reply.get("Errors"):
                    raise JumpseatError(
                        f"Cannot delete an old version of {errors[0]['Key']} in {self._url}: "
                        f"{errors[0]['Code']}. Allow s3:DeleteObjectVersion, and lift any lock."
                    )

    def _is_versioned(self) -> bool:
        """Judges by the newest file, which has a version's id if the bucket keeps versions."""
        newest = max(self._list_objects(), key=lambda one: one["LastModified"], default=None)
        return bool(
            newest and "VersionId" in self._s3.head_object(Bucket=self._bucket, Key=newest["Key"])
        )

    def _list_objects(self, folder: str = "") -> Iterator[dict[str, Any]]:
        listing = self._s3.get_paginator("list_objects_v2")
        for page in listing.paginate(Bucket=self._bucket, Prefix=self._prefix + folder):
            yield from page.get("Contents", ())


def _make_client(region: str | None = None, **settings: Any) -> Any:
    import boto3
    from botocore.config import Config

    config = Config(signature_version="s3v4", **settings)
    client = boto3.client("s3", region, config=config)
    if not client.meta.endpoint_url.endswith(".amazonaws.com"):
        return client
    # With any other style, botocore presigns for S3's global host, which newer regions refuse.
    return boto3.client(
        "s3", region, config=config.merge(Config(s3={"addressing_style": "virtual"}))
    )


@contextmanager
def translate_aws_errors(service: str) -> Iterator[None]:
    from botocore.exceptions import BotoCoreError, ClientError

    try:
        yield
    except (BotoCoreError, ClientError) as error:
        raise JumpseatError(
            f"Cannot use {service}: {error}. Check the AWS endpoint, region and credentials."
        ) from error
