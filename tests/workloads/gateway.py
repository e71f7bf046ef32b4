"""A proxy in front of a Prometheus, with the ways of real ones. The first part of the path chooses one.

    gateway.py PROMETHEUS_URL      prints its port, and then a line for each request
"""

import json
import sys
import time
import urllib.request
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer

upstream = urllib.request.build_opener(urllib.request.ProxyHandler({}))
busy_until: dict[str, float] = {}


class Gateway(BaseHTTPRequestHandler):
    def answer(self, status: int, body: str = "", **headers: str) -> None:
        print(status, self.headers["Host"], self.path.split("?")[0], flush=True)
        self.send_response_only(status)
        for name, value in headers.items():
            self.send_header(name.replace("_", "-"), value)
        self.end_headers()
        self.wfile.write(body.encode())

    def do_GET(self) -> None:
        _, way, rest = self.path.split("/", 2)
        token = self.headers["Authorization"]
        if way == "guarded" and (token != "Bearer good-token" or self.headers["X-Scope-OrgID"] != "shop"):
            self.answer(401, f"cannot accept {token}")
        elif way == "busy" and time.monotonic() < busy_until.setdefault(way, time.monotonic() + 0.9):
            self.answer(429, Retry_After="1")
        elif way == "closed":
            self.answer(503, Retry_After="3600")
        elif way == "patchy" and "tmpfs" in rest:
            self.answer(403, "not that pod")
        elif way == "moved":
            self.answer(308, Location=f"/guarded/{rest}")
        elif way == "away":  # another origin, though it is this server
            self.answer(302, Location=f"http://localhost:{server.server_port}/guarded/{rest}")
        else:
            with upstream.open(f"{sys.argv[1]}/{rest}") as reply:
                document = json.load(reply)
            if way == "partial":
                document["warnings"] = ["a store is down"]
            self.answer(200, json.dumps(document))


server = ThreadingHTTPServer(("127.0.0.1", 0), Gateway)
print(server.server_port, flush=True)
server.serve_forever()
