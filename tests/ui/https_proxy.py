"""A local HTTPS reverse proxy. It also serves a page that embeds the app, as the Hub does."""

import datetime
import select
import socket
import ssl
import threading
from contextlib import contextmanager, suppress
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer

from cryptography import x509
from cryptography.hazmat.primitives import hashes, serialization
from cryptography.hazmat.primitives.asymmetric import ec

APP_HOST = "app.test"
HUB_HOST = "hub.test"
HOST_RESOLVER_RULES = f"MAP {APP_HOST} 127.0.0.1, MAP {HUB_HOST} 127.0.0.1"
HUB_PAGE = """<!doctype html><iframe src="https://{host}:{port}/" width="1200" height="1500"
  allow="clipboard-read; clipboard-write" sandbox="allow-downloads allow-forms allow-modals
  allow-popups allow-same-origin allow-scripts"></iframe>"""


def create_tls_context(directory):
    """Return a server context with a self-signed certificate, which is written to `directory`."""
    key = ec.generate_private_key(ec.SECP256R1())
    name = x509.Name.from_rfc4514_string(f"CN={APP_HOST}")
    now = datetime.datetime.now(datetime.UTC)
    expiry = now + datetime.timedelta(days=1)
    builder = x509.CertificateBuilder(name, name, key.public_key(), 1, now, expiry)
    pem = serialization.Encoding.PEM
    path = directory / "certificate.pem"
    path.write_bytes(
        key.private_bytes(pem, serialization.PrivateFormat.PKCS8, serialization.NoEncryption())
        + builder.sign(key, hashes.SHA256()).public_bytes(pem)
    )
    context = ssl.SSLContext(ssl.PROTOCOL_TLS_SERVER)
    context.load_cert_chain(path)
    return context


class ProxyHandler(BaseHTTPRequestHandler):
    """Forwards one request per connection, and streams the response."""

    def handle(self):
        with suppress(OSError):  # the browser closed the connection
            super().handle()

    def do_GET(self):
        if self.headers["Host"].startswith(HUB_HOST):
            self.send_response(200)
            self.send_header("Content-Type", "text/html")
            self.end_headers()
            self.wfile.write(HUB_PAGE.format(host=APP_HOST, port=self.server.server_port).encode())
        else:
            self.forward_request()

    def do_POST(self):
        self.forward_request()

    def forward_request(self):
        headers = dict(self.headers) | {
            "Host": f"127.0.0.1:{self.server.app_port}",
            "Connection": "close",
            "X-Forwarded-For": self.client_address[0],
            "X-Forwarded-Host": self.headers["Host"],
            "X-Forwarded-Proto": "https",
        }
        if self.server.drops_cookies:
            headers.pop("Cookie", None)
        lines = [self.requestline, *(f"{name}: {value}" for name, value in headers.items())]
        body = self.rfile.read(int(self.headers.get("Content-Length", 0)))
        with socket.create_connection(("127.0.0.1", self.server.app_port)) as upstream:
            upstream.sendall("\r\n".join([*lines, "", ""]).encode("latin-1") + body)
            # The browser's socket becomes readable only when it is closed.
            while self.connection not in select.select([upstream, self.connection], [], [])[0]:
                if not (chunk := upstream.recv(65536)):
                    break
                self.wfile.write(chunk)

    def log_message(self, *arguments):
        pass


class ProxyServer(ThreadingHTTPServer):
    request_queue_size = 128
    drops_cookies = False


@contextmanager
def serve_https_proxy(app_port, directory):
    """Yield a running proxy for the app at `app_port` of 127.0.0.1."""
    with ProxyServer(("127.0.0.1", 0), ProxyHandler) as server:
        server.app_port = app_port
        server.socket = create_tls_context(directory).wrap_socket(
            server.socket, server_side=True, do_handshake_on_connect=False
        )
        threading.Thread(target=server.serve_forever, daemon=True).start()
        try:
            yield server
        finally:
            server.shutdown()
