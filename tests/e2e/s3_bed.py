"""Object stores on loopback: a mock that misbehaves on request, and a real server."""

import hashlib
import hmac
import os
import re
import socket
import ssl
import subprocess
import threading
import time
from collections import namedtuple
from contextlib import contextmanager, suppress
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer
from urllib.parse import parse_qsl, quote, quote_plus, unquote, urlsplit
from xml.sax.saxutils import escape

from conda import conda_environment

KEY, SECRET, BUCKET = "madeupkey", "madeupsecret", "bucket"
Request = namedtuple("Request", "method key query headers")
# CUT sends that many bytes of the body, and hangs up.
Reply = namedtuple("Reply", "status body headers cut", defaults=(b"", {}, None))


def client_variables(endpoint, **changes):
    """A whole environment, in which none of the user's own AWS settings or proxies is left."""
    assert urlsplit(endpoint).hostname == "127.0.0.1"
    variables = {name: value for name, value in os.environ.items()
                 if not name.startswith("AWS_") and not name.lower().endswith("_proxy")}
    variables.update(AWS_ACCESS_KEY_ID=KEY, AWS_SECRET_ACCESS_KEY=SECRET,
                     AWS_CONFIG_FILE=os.devnull, AWS_SHARED_CREDENTIALS_FILE=os.devnull,
                     AWS_EC2_METADATA_DISABLED="true")
    variables.update(changes, AWS_ENDPOINT_URL=endpoint)
    return {name: str(value) for name, value in variables.items() if value is not None}


def error(status, code, more=""):
    return Reply(status, f"<Error><Code>{code}</Code>{more}</Error>".encode())


def etag(data):
    return f'"{hashlib.md5(data).hexdigest()}"'


class Mock:
    """One bucket in memory. `fault(request)` may give a Reply in place of the right one."""

    def __init__(self):
        self.objects, self.uploads, self.requests = {}, {}, []
        self.region, self.token, self.public, self.page_keys = "us-east-1", None, False, 1000
        self.fault = lambda request: None
        self.endpoint = None

    def variables(self, **changes):
        return client_variables(self.endpoint, **changes)

    def fill(self, prefix, folder):
        for path in folder.rglob("*"):
            if path.is_file():
                self.objects[f"{prefix}/{path.relative_to(folder)}"] = path.read_bytes()
        return f"s3://{BUCKET}/{prefix}"

    def refusal(self, request, path):
        given = re.fullmatch(r"AWS4-HMAC-SHA256 Credential=(.*?)/(.*),SignedHeaders=(.*),"
                             r"Signature=(.*)", request.headers.get("Authorization", ""))
        if not given:
            return None if self.public else error(403, "AccessDenied")
        key, scope, names, signature = given.groups()
        if key != KEY:
            return error(403, "InvalidAccessKeyId")
        if scope.split("/")[1] != self.region:
            return error(400, "AuthorizationHeaderMalformed", f"<Region>{self.region}</Region>")
        if request.headers["x-amz-security-token"] != self.token:
            return error(400, "InvalidToken")
        canonical = "\n".join([
            request.method, quote(path),
            "&".join(f"{name}={quote(value, '')}" for name, value in sorted(request.query.items())),
            *(f"{name}:{request.headers[name]}" for name in names.split(";")), "", names,
            request.headers["x-amz-content-sha256"]])
        digest = b"AWS4" + SECRET.encode()
        for part in (*scope.split("/"), "\n".join([
                "AWS4-HMAC-SHA256", request.headers["x-amz-date"], scope,
                hashlib.sha256(canonical.encode()).hexdigest()])):
            digest = hmac.digest(digest, part.encode(), "sha256")
        return None if digest.hex() == signature else error(403, "SignatureDoesNotMatch")

    def listing(self, query):
        prefix, after = query["prefix"], query.get("continuation-token", "+/=")[3:]
        names = sorted({prefix + "".join(key[len(prefix):].partition("/")[:2])
                        for key in list(self.objects) if key.startswith(prefix)})
        names = [name for name in names if name > unquote(after)]
        page = names[:min(self.page_keys, int(query["max-keys"]))]
        parts = [f"<Contents><Key>{quote_plus(name, '/')}</Key><ETag>"
                 f"{escape(etag(self.objects[name]), {chr(34): '&#34;'})}</ETag>"
                 f"<Size>{len(self.objects[name])}</Size></Contents>"
                 if name == prefix or not name.endswith("/") else
                 f"<CommonPrefixes><Prefix>{quote_plus(name, '/')}</Prefix></CommonPrefixes>"
                 for name in reversed(page)]
        if len(names) > len(page):
            parts.append("<IsTruncated>true</IsTruncated><NextContinuationToken>"
                         f"+/={quote(page[-1])}</NextContinuationToken>")
        return Reply(200, (f"<ListBucketResult>{''.join(parts)}<EncodingType>url</EncodingType>"
                           "</ListBucketResult>").encode())

    def reading(self, request):
        if (data := self.objects.get(request.key)) is None:
            return error(404, "NoSuchKey")
        first, last = map(int, request.headers["Range"][len("bytes="):].split("-"))
        if first >= len(data):
            return error(416, "InvalidRange")
        part = data[first:last + 1]
        return Reply(206, part, {
            "ETag": etag(data),
            "Content-Range": f"bytes {first}-{first + len(part) - 1}/{len(data)}"})

    def writing(self, request, body):
        upload = request.query.get("uploadId")
        if "uploads" in request.query:
            upload = f"{request.key}+{len(self.requests)}"
            self.uploads[upload] = {}
            return Reply(200, f"<InitiateMultipartUploadResult><UploadId>{escape(upload)}"
                              "</UploadId></InitiateMultipartUploadResult>".encode())
        if "partNumber" in request.query:
            self.uploads.get(upload, {})[request.query["partNumber"]] = body
            return Reply(200, b"", {"ETag": etag(body)})
        if request.headers["If-None-Match"] and request.key in self.objects:
            return error(412, "PreconditionFailed")
        if upload:
            parts = self.uploads.pop(upload)
            body = b"".join(parts[part] for part in re.findall(r"Number>(\d+)", body.decode()))
        self.objects[request.key] = body
        return Reply(200, b" \n<CompleteMultipartUploadResult/>" if upload else b"")

    def answer(self, method, target, headers, body):
        address = urlsplit(target)
        path = unquote(address.path)
        bucket, _, key = path[1:].partition("/")
        request = Request(method, key, dict(parse_qsl(address.query, True)), headers)
        self.requests.append(request)
        if reply := self.refusal(request, path) or self.fault(request):
            return reply
        if bucket != BUCKET:
            return error(404, "NoSuchBucket")
        if method == "GET":
            return self.reading(request) if key else self.listing(request.query)
        if method == "DELETE":
            if "uploadId" in request.query:
                self.uploads.pop(request.query["uploadId"], None)
            else:
                self.objects.pop(key, None)
            return Reply(204)
        return self.writing(request, body)


class Handler(BaseHTTPRequestHandler):
    protocol_version = "HTTP/1.1"
    disable_nagle_algorithm = True

    def serve(self):
        size = int(self.headers.get("Content-Length", 0))
        body = self.rfile.read(size)
        if len(body) < size:
            self.close_connection = True
            return
        reply = self.server.mock.answer(self.command, self.path, self.headers, body)
        self.send_response(reply.status)
        for name, value in {**reply.headers, "Content-Length": len(reply.body)}.items():
            self.send_header(name, value)
        self.end_headers()
        self.wfile.write(reply.body[:reply.cut])
        self.close_connection = reply.cut is not None

    do_GET = do_PUT = do_POST = do_DELETE = serve

    def log_message(self, *_):
        pass


class Server(ThreadingHTTPServer):
    request_queue_size = 256

    def handle_error(self, *_):
        """Clients hang up on purpose."""


@contextmanager
def mock_store(certificate=None):
    """CERTIFICATE is a file with the key too, and makes it speak TLS."""
    with Server(("127.0.0.1", 0), Handler) as server:
        if certificate:
            context = ssl.SSLContext(ssl.PROTOCOL_TLS_SERVER)
            context.load_cert_chain(certificate)
            server.socket = context.wrap_socket(server.socket, server_side=True)
        server.mock = Mock()
        server.mock.endpoint = f"http{'s' * bool(certificate)}://127.0.0.1:{server.server_port}"
        threading.Thread(target=server.serve_forever, args=(0.01,), daemon=True).start()
        try:
            yield server.mock
        finally:
            server.shutdown()


def unused_port():
    with socket.create_server(("127.0.0.1", 0)) as probe:
        return probe.getsockname()[1]


@contextmanager
def real_store(folder, most_seconds=600):
    """MinIO, with the one bucket. Gives its endpoint."""
    program = conda_environment("s3", "minio-server") / "bin" / "minio"
    (folder / BUCKET).mkdir(parents=True, exist_ok=True)
    port = unused_port()
    endpoint = f"http://127.0.0.1:{port}"
    variables = client_variables(
        endpoint, MINIO_ROOT_USER=KEY, MINIO_ROOT_PASSWORD=SECRET, MINIO_SITE_REGION="us-east-1",
        MINIO_UPDATE="off", MINIO_CALLHOME_ENABLE="off", MINIO_BROWSER="off", HOME=folder.parent)
    with subprocess.Popen(["timeout", str(most_seconds), program, "server", "--address",
                           f"127.0.0.1:{port}", folder], env=variables, text=True,
                          stdout=subprocess.DEVNULL, stderr=subprocess.DEVNULL) as server:
        try:
            while not is_ready(port):
                assert server.poll() is None, "the S3 server ended at its start"
                time.sleep(0.2)
            yield endpoint
        finally:
            server.terminate()


def is_ready(port):
    with suppress(OSError), socket.create_connection(("127.0.0.1", port)) as connection:
        connection.sendall(b"GET /minio/health/cluster HTTP/1.0\r\nHost: 127.0.0.1\r\n\r\n")
        return b" 200 " in connection.recv(100)
    return False
