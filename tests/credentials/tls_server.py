"""A web server on the loopback, with TLS if asked, that logs what it is sent."""

from __future__ import annotations

import ssl
import subprocess
import threading
from collections.abc import Callable, Iterable, Iterator
from dataclasses import dataclass
from email.message import Message
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer
from pathlib import Path


def make_certificate(path: Path, names: str) -> Path:
    """Writes a key and its own certificate for `names`, such as "IP:127.0.0.2", to one file."""
    subprocess.run(
        ["openssl", "req", "-x509", "-newkey", "ec", "-pkeyopt", "ec_paramgen_curve:P-256", "-nodes", "-days", "2"]
        + ["-subj", f"/CN={path.stem}", "-addext", f"subjectAltName={names}", "-keyout", path, "-out", path],
        check=True,
        capture_output=True,
    )
    return path


@dataclass
class Seen:
    method: str
    path: str
    headers: Message
    # The client's, which tells one connection from another.
    port: int


class Exchange(BaseHTTPRequestHandler):
    protocol_version = "HTTP/1.1"
    disable_nagle_algorithm = True
    server: Server

    def __getattr__(self, name: str) -> Callable[[], None]:
        if not name.startswith("do_"):
            raise AttributeError(name)
        return self.log_and_answer

    def log_and_answer(self) -> None:
        self.server.seen.append(Seen(self.command, self.path, self.headers, self.client_address[1]))
        self.server.answer(self)

    def log_message(self, *_: object) -> None:
        pass

    def body(self) -> Iterator[bytes]:
        if self.headers["Transfer-Encoding"]:
            while size := int(self.rfile.readline(), 16):
                yield self.rfile.read(size + 2)[:-2]
            self.rfile.readline()
        left = int(self.headers.get("Content-Length", 0))
        while left and (piece := self.rfile.read(min(left, 1 << 20))):
            left -= len(piece)
            yield piece

    def send(self, body: bytes | Iterable[bytes] = b"", status: int = 200, **headers: str) -> None:
        """Pieces are sent as chunks. An underscore in a header's name is a hyphen."""
        self.send_response(status)
        for name, value in headers.items():
            self.send_header(name.replace("_", "-"), value)
        if isinstance(body, bytes):
            self.send_header("Content-Length", str(len(body)))
            self.end_headers()
            self.wfile.write(b"" if self.command == "HEAD" else body)
            return
        self.send_header("Transfer-Encoding", "chunked")
        self.end_headers()
        for piece in body:
            self.wfile.write(b"%x\r\n%s\r\n" % (len(piece), piece))
        self.wfile.write(b"0\r\n\r\n")


class Server(ThreadingHTTPServer):
    request_queue_size = 128

    def __init__(
        self, answer: Callable[[Exchange], None], certificate: Path | None = None, address: str = "127.0.0.2"
    ) -> None:
        super().__init__((address, 0), Exchange)
        self.answer = answer
        self.seen: list[Seen] = []
        self.host = f"{address}:{self.server_port}"
        self.url = f"{'https' if certificate else 'http'}://{self.host}"
        if certificate:
            context = ssl.SSLContext(ssl.PROTOCOL_TLS_SERVER)
            context.load_cert_chain(certificate)
            self.socket = context.wrap_socket(self.socket, server_side=True, do_handshake_on_connect=False)
        threading.Thread(target=self.serve_forever, args=(0.01,), daemon=True).start()

    def server_bind(self) -> None:
        # Without the base's look-up of its own name.
        self.socket.bind(self.server_address)
        self.server_address = self.socket.getsockname()
        self.server_port = self.server_address[1]

    def handle_error(self, *_: object) -> None:
        """Clients hang up and refuse certificates on purpose."""

    def close(self) -> None:
        self.shutdown()
        self.server_close()
