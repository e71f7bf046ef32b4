"""Stands in for an API server, so that a kubelet gets pods that are not static, at no cost in time or memory.

    api_server.py FOLDER

FOLDER/RESOURCE.json is that resource's list, as pods.json is a PodList. Nothing that the kubelet writes is kept, and a
watch never tells of a change. It prints its port.
"""

import json
import sys
import threading
from http import HTTPStatus
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer
from pathlib import Path
from typing import Any
from urllib.parse import urlsplit


def list_of(resource: str) -> dict[str, Any]:
    file = Path(sys.argv[1], f"{resource}.json")
    stored = json.loads(file.read_text()) if file.exists() else {}
    return {"metadata": {"resourceVersion": "1"}, "items": [], **stored}


def resource_and_name(path: str) -> list[str]:
    """Of /api/v1/... or /apis/GROUP/VERSION/..., with or without a namespace. A list has no name."""
    steps = path.strip("/").split("/")
    steps = steps[2:] if steps[0] == "api" else steps[3:]
    return steps[2:4] if steps[:1] == ["namespaces"] else steps[:2]


class Handler(BaseHTTPRequestHandler):
    def answer(self, status: HTTPStatus, body: bytes) -> None:
        self.send_response(status)
        self.send_header("Content-Type", "application/json")
        self.end_headers()
        self.wfile.write(body)

    def body(self) -> bytes:
        return self.rfile.read(int(self.headers.get("Content-Length", 0)))

    def do_GET(self) -> None:
        url = urlsplit(self.path)
        if "watch=true" in url.query:
            self.answer(HTTPStatus.OK, b"")
            threading.Event().wait()
        match resource_and_name(url.path):
            case [resource]:
                found = [list_of(resource)]
            case [resource, name]:
                found = [each for each in list_of(resource)["items"] if each["metadata"]["name"] == name]
            case _:
                found = []
        if found:
            self.answer(HTTPStatus.OK, json.dumps(found[0]).encode())
        else:
            self.answer(HTTPStatus.NOT_FOUND, b"{}")

    def do_PATCH(self) -> None:
        self.body()
        self.do_GET()

    def do_POST(self) -> None:
        self.answer(HTTPStatus.OK, self.body())

    do_PUT = do_DELETE = do_POST


if __name__ == "__main__":
    server = ThreadingHTTPServer(("127.0.0.1", 0), Handler)
    print(f"port {server.server_port}", flush=True)
    server.serve_forever()
