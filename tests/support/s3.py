"""A local S3 server."""

import uuid
from contextlib import contextmanager
from urllib.request import Request, urlopen

from moto.server import ThreadedMotoServer


@contextmanager
def s3_bucket():
    """Yields a raw store's URL, and the environment that leads to it."""
    server = ThreadedMotoServer("127.0.0.1", 0, verbose=False)
    server.start()
    try:
        endpoint, name = f"http://127.0.0.1:{server.get_host_and_port()[1]}", uuid.uuid4().hex
        urlopen(Request(f"{endpoint}/{name}", method="PUT")).close()
        credentials = {
            "AWS_ACCESS_KEY_ID": "test",
            "AWS_SECRET_ACCESS_KEY": "test",
            "AWS_REGION": "us-east-1",
        }
        yield f"s3://{name}/raw", credentials | {"AWS_ENDPOINT_URL": endpoint, "AWS_ALLOW_HTTP": "true"}
    finally:
        server.stop()
