"""A mock of the Hugging Face Hub's upload and download endpoints, on localhost."""

import base64
import hashlib
import json
import threading
from contextlib import contextmanager
from dataclasses import dataclass, field
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer

COMMIT_HASH = "1" * 40
TRUNCATED_BODY_BYTES = 999


@dataclass
class MockHub:
    """The server's state, which tests read and modify.

    Attributes:
        files: File contents, by repository id and then by path.
        private: Whether each repository is private, by repository id.
        secrets: Space secrets, by name.
        truncates_downloads: Whether to close the connection partway through a safetensors download.
        token_required: The ids of the repositories whose files an anonymous request cannot see.
        gated: The ids of the repositories whose files are refused as gated.
        payment_required: Whether creating a repository fails with HTTP 402.
        error_status: If set, the status code with which every GET and HEAD request fails.
    """

    url: str
    files: dict = field(default_factory=dict)
    private: dict = field(default_factory=dict)
    secrets: dict = field(default_factory=dict)
    truncates_downloads: bool = False
    token_required: set = field(default_factory=set)
    gated: set = field(default_factory=set)
    payment_required: bool = False
    error_status: int | None = None


def parse_repository_id(api_path):
    """Return OWNER/NAME from /api/TYPE/OWNER/NAME/..."""
    return "/".join(api_path.split("/")[3:5])


class MockHubHandler(BaseHTTPRequestHandler):
    protocol_version = "HTTP/1.1"  # keep-alive, as on the real Hub

    def log_message(self, *_):
        pass

    def send_body(self, body, status_code=200, headers=()):
        if not isinstance(body, bytes):
            body = json.dumps(body).encode()
        self.send_response(status_code)
        for name, value in [("Content-Length", len(body)), *headers]:
            self.send_header(name, value)
        self.end_headers()
        if self.command == "HEAD":
            return
        if self.server.hub.truncates_downloads and self.path.endswith(".safetensors"):
            # A resumed download receives no bytes, so that retries cannot complete the file.
            body = b"" if "Range" in self.headers else body[:TRUNCATED_BODY_BYTES]
            self.close_connection = True
        self.wfile.write(body)

    def do_GET(self):
        hub = self.server.hub
        if hub.error_status:
            return self.send_body({}, hub.error_status)
        path = self.path.partition("?")[0]
        repository_id = parse_repository_id(path)
        if "/tree/" in path:
            entry = {"type": "file", "oid": "0", "size": 0}
            return self.send_body([entry | {"path": name} for name in hub.files[repository_id]])
        if path.startswith("/api/") and repository_id in hub.files:
            siblings = [{"rfilename": name} for name in hub.files[repository_id]]
            is_private = hub.private[repository_id]
            return self.send_body(
                {"id": repository_id, "private": is_private, "siblings": siblings}
            )
        return self.send_file(path)

    def do_HEAD(self):
        self.do_GET()

    def send_file(self, path):
        repository_id, _, revision_and_filename = path[1:].partition("/resolve/")
        filename = revision_and_filename.partition("/")[2]
        if repository_id in self.server.hub.gated:
            return self.send_body({}, 403, [("X-Error-Code", "GatedRepo")])
        if repository_id in self.server.hub.token_required and "Authorization" not in self.headers:
            return self.send_body({}, 401, [("X-Error-Code", "RepoNotFound")])
        content = self.server.hub.files.get(repository_id, {}).get(filename)
        if content is None:
            return self.send_body({}, 404, [("X-Error-Code", "EntryNotFound")])
        etag = hashlib.sha256(content).hexdigest()
        return self.send_body(content, 200, [("ETag", etag), ("X-Repo-Commit", COMMIT_HASH)])

    def do_POST(self):
        body = self.rfile.read(int(self.headers["Content-Length"]))
        payloads = [json.loads(line) for line in body.splitlines()]  # a commit is JSON Lines
        if self.path == "/api/repos/create":
            return self.create_repository(payloads[0])
        if "/preupload/" in self.path:
            mode = {"uploadMode": "regular", "shouldIgnore": False}
            return self.send_body({"files": [file | mode for file in payloads[0]["files"]]})
        if "/commit/" in self.path:
            return self.apply_commit(payloads)
        if self.path.endswith("/secrets"):
            self.server.hub.secrets[payloads[0]["key"]] = payloads[0]["value"]
        return self.send_body({})

    def create_repository(self, payload):
        hub = self.server.hub
        if hub.payment_required:
            return self.send_body({}, 402)
        repository_id = f"{payload['organization']}/{payload['name']}"
        hub.files.setdefault(repository_id, {})
        hub.private.setdefault(repository_id, payload.get("visibility") == "private")
        return self.send_body({"url": f"{hub.url}/{repository_id}"})

    def apply_commit(self, operations):
        hub = self.server.hub
        repository_id = parse_repository_id(self.path)
        for file in (item["value"] for item in operations if item["key"] == "file"):
            hub.files[repository_id][file["path"]] = base64.b64decode(file["content"])
        for file in (item["value"] for item in operations if item["key"] == "deletedFile"):
            del hub.files[repository_id][file["path"]]
        commit_url = f"{hub.url}/{repository_id}/commit/{COMMIT_HASH}"
        self.send_body({"commitUrl": commit_url, "commitOid": COMMIT_HASH})


@contextmanager
def serve_mock_hub():
    """Serve a mock Hub on a free port, and yield its `MockHub` state."""
    with ThreadingHTTPServer(("127.0.0.1", 0), MockHubHandler) as server:
        server.hub = MockHub(f"http://127.0.0.1:{server.server_port}")
        threading.Thread(target=server.serve_forever, daemon=True).start()
        yield server.hub
        server.shutdown()
