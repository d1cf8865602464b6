"""Clients that go silent or take their time, for a server on the loopback address."""

import socket
import time
from http.client import HTTPResponse

import psutil

BOUNDARY = "part"
PIECES = 20


def head(method, path, token="", size=0, content_type="application/json"):
    return (
        f"{method} {path} HTTP/1.1\r\nHost: 127.0.0.1\r\nAuthorization: Bearer {token}\r\n"
        f"Content-Type: {content_type}\r\nContent-Length: {size}\r\n\r\n"
    ).encode()


def upload_head(path, token, size):
    return head("POST", path, token, size, f"multipart/form-data; boundary={BOUNDARY}")


def connect(port, sent=b""):
    connection = socket.socket()
    # As on a slow link, where the sender cannot run far ahead of the reader.
    connection.setsockopt(socket.SOL_SOCKET, socket.SO_RCVBUF, 2**16)
    connection.settimeout(60)
    connection.connect(("127.0.0.1", port))
    connection.sendall(sent)
    return connection


def beginnings(token, upload_path, download_path):
    """What a client has sent by the time it goes silent, for each way of doing so."""
    answer = head("PUT", "/api/participant/trials/1/answer", size=200)
    return {
        "before the headers": b"",
        "in the headers": answer[:60],
        "before an answer": answer,
        "in an answer": answer + b'{"answer":',
        "in a login": head("POST", "/admin/login/", size=200) + b"username=",
        "in an upload": upload_head(upload_path, token, 10**7) + bytes(20_000),
        "in a download": head("GET", download_path, token),
    }


def still_held(port, connections):
    """The names of those whose other end is open. Reading from them to find out would end their silence."""
    held = {
        each.raddr.port
        for each in psutil.net_connections("tcp4")
        if each.laddr.port == port and each.status == psutil.CONN_ESTABLISHED
    }
    return [name for name, each in connections.items() if each.getsockname()[1] in held]


def reply_to(connection):
    reply = HTTPResponse(connection)
    reply.begin()
    return reply


def upload_slowly(port, path, token, content, seconds):
    """Returns the status."""
    opening = f'--{BOUNDARY}\r\nContent-Disposition: form-data; name="files"; filename="a.png"\r\n\r\n'
    body = opening.encode() + content + f"\r\n--{BOUNDARY}--\r\n".encode()
    step = len(body) // PIECES + 1
    with connect(port, upload_head(path, token, len(body))) as connection:
        for start in range(0, len(body), step):
            time.sleep(seconds / PIECES)
            connection.sendall(body[start : start + step])
        with reply_to(connection) as reply:
            return reply.status


def download_slowly(port, path, token, size, seconds):
    """Yields the content, of about `size` bytes."""
    with connect(port, head("GET", path, token)) as connection, reply_to(connection) as reply:
        while piece := reply.read(size // PIECES + 1):
            yield piece
            time.sleep(seconds / PIECES)
