"""A paginated API on loopback, in its own process, over a JSON Lines file of events in date order.

Its rows are rendered beforehand, so a page costs it one slice of bytes.
"""

import json
import subprocess
import sys
from bisect import bisect_left, bisect_right
from contextlib import contextmanager
from datetime import datetime
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer
from itertools import accumulate
from pathlib import Path
from urllib.parse import parse_qsl, urlencode, urlsplit

PAGE = 1000


@contextmanager
def serving(path):
    """Yields the URL. It takes `from` and `to`, and each page links to the next."""
    with subprocess.Popen([sys.executable, __file__, path], stdout=subprocess.PIPE, text=True) as server:
        try:
            yield f"http://127.0.0.1:{int(server.stdout.readline())}/events"
        finally:
            server.terminate()


class Rows:
    def __init__(self, path):
        with path.open("rb") as file:
            self.starts = [0, *accumulate(map(len, file))]
        self.text, self.numbers = path.read_bytes().replace(b"\n", b","), range(len(self.starts) - 1)

    def between(self, first, end):
        return self.text[self.starts[first] : self.starts[end] - 1] if first < end else b""

    def place(self, bisect, moment):
        def date(number):
            return datetime.fromisoformat(json.loads(self.between(number, number + 1))["data_evento"])

        return bisect(self.numbers, datetime.fromisoformat(moment), key=date)

    def page(self, query):
        first = int(query.get("after") or self.place(bisect_left, query.get("from", "1970-01-01T00:00Z")))
        end = self.place(bisect_right, query.get("to", "9999-01-01T00:00Z"))
        link = f"/events?{urlencode(query | {'after': first + PAGE})}" if first + PAGE < end else None
        rows = self.between(first, min(first + PAGE, end))
        return b'{"data":[%b],"links":{"next":%b}}' % (rows, json.dumps(link).encode())


class Handler(BaseHTTPRequestHandler):
    protocol_version, disable_nagle_algorithm = "HTTP/1.1", True

    def do_GET(self):
        body = self.server.rows.page(dict(parse_qsl(urlsplit(self.path).query)))
        self.send_response_only(200)
        self.send_header("Content-Type", "application/json")
        self.send_header("Content-Length", str(len(body)))
        self.end_headers()
        self.wfile.write(body)


if __name__ == "__main__":
    with ThreadingHTTPServer(("127.0.0.1", 0), Handler) as listening:
        listening.rows = Rows(Path(sys.argv[1]))
        print(listening.server_port, flush=True)
        listening.serve_forever()
