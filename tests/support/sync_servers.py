"""Real servers for a bare repository, on loopback."""

import base64
import os
import shutil
import socket
import subprocess
import threading
import time
from contextlib import contextmanager
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer
from pathlib import Path

import pytest

LOOPBACK = "127.0.0.1"


def free_port():
    with socket.create_server((LOOPBACK, 0)) as listener:
        return listener.getsockname()[1]


@contextmanager
def running(command, port, log, **options):
    """A program that listens on a port, from when it answers there."""
    with open(log, "wb") as output:
        child = subprocess.Popen(command, stdout=output, stderr=output, **options)
    try:
        deadline = time.monotonic() + 120
        while True:
            with socket.socket() as probe:
                if probe.connect_ex((LOOPBACK, port)) == 0:
                    break
            assert child.poll() is None, Path(log).read_text()
            assert time.monotonic() < deadline, Path(log).read_text()
            time.sleep(0.02)
        yield
    finally:
        child.terminate()
        child.wait()


@contextmanager
def silent_server():
    """Gives a socket that takes connections and never says a word."""
    with socket.create_server((LOOPBACK, 0)) as listener:
        listener.settimeout(30)
        yield listener


@contextmanager
def ssh_server(folder, public_key):
    """OpenSSH for one key of the current user. Gives the user and the port."""
    import pwd

    sshd = shutil.which("sshd", path=os.environ["PATH"] + ":/usr/sbin")
    if not sshd:
        pytest.skip("it needs sshd: install openssh-server")
    if os.getuid() == 0 and not Path("/run/sshd").is_dir():
        pytest.skip("run as root, sshd needs the folder /run/sshd")
    folder.mkdir()
    subprocess.run(
        ["ssh-keygen", "-q", "-t", "ed25519", "-N", "", "-f", folder / "key"], check=True
    )
    port = free_port()
    settings = {
        "ListenAddress": f"{LOOPBACK}:{port}",
        "HostKey": folder / "key",
        "AuthorizedKeysFile": public_key,
        "PidFile": "none",
        "StrictModes": "no",
        "UsePAM": "no",
        "PasswordAuthentication": "no",
        "KbdInteractiveAuthentication": "no",
        "SetEnv": f"HOME={folder} GIT_CONFIG_NOSYSTEM=1",
    }
    (folder / "config").write_text("".join(f"{key} {value}\n" for key, value in settings.items()))
    with running([sshd, "-D", "-e", "-f", folder / "config"], port, folder / "log"):
        yield pwd.getpwuid(os.getuid()).pw_name, port


@contextmanager
def http_server(root, user, password):
    """`git http-backend` for the repositories in a folder, behind a password. Gives the port."""
    if not Path(subprocess.getoutput("git --exec-path"), "git-http-backend").exists():
        pytest.skip("it needs git http-backend")
    login = "Basic " + base64.b64encode(f"{user}:{password}".encode()).decode()

    class Handler(BaseHTTPRequestHandler):
        def do_GET(self):
            body = self.rfile.read(int(self.headers.get("Content-Length", 0)))
            if self.headers.get("Authorization") == login:
                head, _, content = self.backend(body).partition(b"\r\n\r\n")
                headers = dict(line.split(": ", 1) for line in head.decode().splitlines())
            else:
                headers, content = {"Status": "401", "WWW-Authenticate": 'Basic realm="git"'}, b""
            self.send_response(int(headers.pop("Status", "200")[:3]))
            for name, value in {**headers, "Content-Length": len(content)}.items():
                self.send_header(name, value)
            self.end_headers()
            self.wfile.write(content)

        do_POST = do_GET

        def backend(self, body):
            path, _, query = self.path.partition("?")
            env = {
                "GIT_PROJECT_ROOT": str(root),
                "GIT_HTTP_EXPORT_ALL": "1",
                "GIT_PROTOCOL": self.headers.get("Git-Protocol", ""),
                "REMOTE_USER": user,
                "REQUEST_METHOD": self.command,
                "PATH_INFO": path,
                "QUERY_STRING": query,
                "CONTENT_TYPE": self.headers.get("Content-Type", ""),
                "HTTP_CONTENT_ENCODING": self.headers.get("Content-Encoding", ""),
            }
            command = ["git", "http-backend"]
            done = subprocess.run(command, input=body, env=os.environ | env, capture_output=True)
            return done.stdout

        def log_message(self, *_):
            pass

    with ThreadingHTTPServer((LOOPBACK, 0), Handler) as server:
        threading.Thread(target=server.serve_forever, args=(0.02,), daemon=True).start()
        try:
            yield server.server_address[1]
        finally:
            server.shutdown()
