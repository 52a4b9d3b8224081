"""S3, with the expiry that each bucket's lifecycle rules set."""

import base64
import html
import re
import time
from collections.abc import Callable, Iterator
from datetime import datetime
from typing import Any
from urllib.parse import unquote

from moto.s3.models import FakeKey, s3_backends
from moto.s3.responses import S3Response
from moto.utilities.utils import get_partition
from werkzeug import Request, Response

from sandbox.deployment import ACCOUNT, Deployment
from sandbox.services.engine import ask_moto
from sandbox.store import DAY, Shelf, Store, last_with

PAGE = 1000


class S3:
    def __init__(
        self, deployment: Deployment, region: str, store: Store, on_created: Callable[[str, str, int], None]
    ) -> None:
        self._region, self._store, self._on_created = region, store, on_created
        self._backend: Any = s3_backends[ACCOUNT][get_partition(region)]
        self._lifetimes = [
            (lifecycle.state["bucket"], rule.get("filter", {}).get("prefix", ""), days * DAY)
            for lifecycle in deployment.all("s3/BucketLifecycleConfiguration")
            for rule in lifecycle.state["rules"]
            if rule["status"] == "Enabled" and (days := rule.get("expiration", {}).get("days"))
        ]
        for bucket in deployment.all("s3/Bucket"):
            self._backend.create_bucket(bucket.state["bucket"], region)

    def __call__(self, request: Request) -> Response:
        bucket, _, key = request.path[1:].partition("/")
        source = unquote(request.headers.get("x-amz-copy-source", "")).lstrip("/").partition("/")
        lent = {(bucket, name): self._lend(bucket, name, whole=bool(key)) for name in self._names(request, bucket, key)}
        if source[::2] not in lent:
            lent[source[::2]] = self._lend(*source[::2], whole=True)
        try:
            return ask_moto(S3Response.key_dispatch if key else S3Response.bucket_dispatch, request)
        finally:
            self._take_back(lent)

    def put(self, bucket: str, name: str, data: bytes) -> None:
        self._backend.put_object(bucket, name, data)
        self._take_back({})

    def _names(self, request: Request, bucket: str, key: str) -> Iterator[str]:
        given = request.args
        if key:
            yield key
        elif "delete" in given:
            yield from map(html.unescape, re.findall("<Key>([^<]*)</Key>", request.get_data(as_text=True)))
        else:
            prefix = given.get("prefix", "")
            resumed = self._backend._pagination_tokens.get(given.get("continuation-token"))
            start = max(prefix, resumed or given.get("start-after") or given.get("marker", ""))
            limit = -1 if given.get("delimiter") else given.get("max-keys", PAGE, type=int) + 2
            yield from (head.key for head in self._heads(bucket).find(low=start, high=last_with(prefix), limit=limit))

    def _lend(self, bucket: str, name: str, *, whole: bool) -> FakeKey | None:
        if bucket not in self._backend.buckets or not (head := self._heads(bucket).get(name)):
            return None
        data = base64.b64decode(self._bodies(bucket).get(name)) if whole else b""
        held = FakeKey(name, data, ACCOUNT, self._region, etag=head["etag"], bucket_name=bucket)
        held.contentsize, held.last_modified = head["size"], datetime.fromisoformat(head["modified"])
        held.set_metadata(head["metadata"])
        self._backend.buckets[bucket].keys[name] = held
        return held

    def _take_back(self, lent: dict[tuple[str, str], FakeKey | None]) -> None:
        taken = {(b.name, name): held for b in self._backend.buckets.values() for name, held in b.keys.items()}
        try:
            for (bucket, name), held in taken.items():
                if lent.pop((bucket, name), None) is not held and isinstance(held, FakeKey):
                    self._keep(bucket, held)
        finally:  # or a write that found no room would be kept by the next
            for bucket, name in taken:
                self._backend.buckets[bucket].keys.pop(name)
        for (bucket, name), deleted in lent.items():
            if deleted:
                self._heads(bucket).delete(name)
                self._bodies(bucket).delete(name)

    def _keep(self, bucket: str, made: FakeKey) -> None:
        lives = [life for name, prefix, life in self._lifetimes if name == bucket and made.name.startswith(prefix)]
        expires = time.time() + min(lives) if lives else None
        head = {
            "etag": made.etag.strip('"'),
            "size": made.size,
            "modified": made.last_modified.isoformat(),
            "metadata": dict(made.metadata),
        }
        self._heads(bucket).put(made.name, head, rank=made.name, expires=expires)
        self._bodies(bucket).put(made.name, base64.b64encode(made.value).decode(), expires=expires)
        self._on_created(bucket, made.name, made.size)

    def _heads(self, bucket: str) -> Shelf:
        return Shelf(self._store, f"bucket/{bucket}")

    def _bodies(self, bucket: str) -> Shelf:
        return Shelf(self._store, f"bucket/{bucket}/bodies")
