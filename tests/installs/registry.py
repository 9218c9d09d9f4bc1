"""A package registry on the loopback, which wants a token, and packages to put in it."""

from __future__ import annotations

import base64
import hashlib
import io
import json
import tarfile
import zipfile
from pathlib import Path
from urllib.parse import unquote

from tls_server import Exchange, Server

TOKEN = "canary-Zk82mQx4Lw97"
BASIC = base64.b64encode(f"me:{TOKEN}".encode()).decode()


def tarball(files: dict[str, str]) -> bytes:
    out = io.BytesIO()
    with tarfile.open(fileobj=out, mode="w:gz") as archive:
        for name, text in files.items():
            entry = tarfile.TarInfo(name)
            entry.size = len(text.encode())
            archive.addfile(entry, io.BytesIO(text.encode()))
    return out.getvalue()


def zipped(files: dict[str, str]) -> bytes:
    out = io.BytesIO()
    with zipfile.ZipFile(out, "w") as archive:
        for name, text in files.items():
            archive.writestr(name, text)
    return out.getvalue()


class Registry(Server):
    def __init__(self, certificate: Path | None, address: str = "127.0.0.2", private: bool = True) -> None:
        self.private = private
        self.pages: dict[str, bytes] = {}
        self.redirects: dict[str, str] = {}
        super().__init__(self.reply, certificate, address)

    def reply(self, exchange: Exchange) -> None:
        for _ in exchange.body():
            pass
        path = unquote(exchange.path)
        if self.private and exchange.headers["Authorization"] not in (TOKEN, f"Bearer {TOKEN}", f"Basic {BASIC}"):
            exchange.send(b"{}", 401, WWW_Authenticate='Basic realm="packages"')
        elif path in self.redirects:
            exchange.send(b"", 302, Location=self.redirects[path])
        elif path not in self.pages:
            exchange.send(b"{}", 404)
        else:
            kind = {b"{": "application/json", b"<": "text/html"}.get(self.pages[path][:1], "application/octet-stream")
            exchange.send(self.pages[path], Content_Type=kind)

    def requests(self) -> list[str]:
        return [f"{one.method} {one.path}" for one in self.seen]

    def add_npm(self, name: str, files: dict[str, str] | None = None) -> str:
        """Under /npm/. Returns the tarball's path."""
        manifest = {"name": name, "version": "1.0.0"}
        content = {"package.json": json.dumps(manifest), "index.js": "console.log('padded')", **(files or {})}
        archive = tarball({f"package/{path}": text for path, text in content.items()})
        path = f"/npm/{name}/-/{name.split('/')[-1]}-1.0.0.tgz"
        digest = base64.b64encode(hashlib.sha512(archive).digest()).decode()
        dist = {"tarball": self.url + path, "integrity": f"sha512-{digest}", "shasum": hashlib.sha1(archive).hexdigest()}
        page = {
            "name": name,
            "dist-tags": {"latest": "1.0.0"},
            "time": {"1.0.0": "2020-01-01T00:00:00Z"},
            "versions": {"1.0.0": {**json.loads(content["package.json"]), "dist": dist}},
        }
        self.pages[f"/npm/{name}"] = json.dumps(page).encode()
        self.pages[path] = archive
        return path

    def add_python(self, name: str, files: Registry) -> str:
        """Under /python/simple/, with the wheel on `files`. Returns the wheel's URL."""
        info = f"{name}-1.0.dist-info"
        wheel = f"{name}-1.0-py3-none-any.whl"
        path = f"/wheels/{wheel}"
        files.pages[path] = zipped(
            {
                f"{name}.py": "print('padded')",
                f"{info}/METADATA": f"Metadata-Version: 2.1\nName: {name}\nVersion: 1.0\n",
                f"{info}/WHEEL": "Wheel-Version: 1.0\nRoot-Is-Purelib: true\nTag: py3-none-any\n",
                f"{info}/RECORD": "",
            }
        )
        link = f"{files.url}{path}#sha256={hashlib.sha256(files.pages[path]).hexdigest()}"
        self.pages[f"/python/simple/{name}/"] = f'<!DOCTYPE html><a href="{link}">{wheel}</a>'.encode()
        return files.url + path

    def add_crate(self, files: Registry) -> None:
        """The crate "pad", under /cargo/index/."""
        manifest = '[package]\nname = "pad"\nversion = "1.0.0"\nedition = "2021"\n'
        crate = tarball({"pad-1.0.0/Cargo.toml": manifest, "pad-1.0.0/src/lib.rs": 'pub const TEXT: &str = "padded";'})
        files.pages["/cargo/crates/pad/1.0.0/download"] = crate
        config = {"dl": f"{files.url}/cargo/crates", "auth-required": files.private}
        entry = {"name": "pad", "vers": "1.0.0", "deps": [], "features": {}, "cksum": hashlib.sha256(crate).hexdigest()}
        self.pages["/cargo/index/config.json"] = json.dumps(config).encode()
        self.pages["/cargo/index/3/p/pad"] = json.dumps(entry).encode()

    def add_go_module(self, files: Registry) -> None:
        """pad.test/pad, under /go/. Its archive is behind a redirect."""
        folder, manifest = "/go/pad.test/pad/@v", "module pad.test/pad\n"
        self.pages[f"{folder}/list"] = b"v1.0.0\n"
        self.pages[f"{folder}/v1.0.0.info"] = b'{"Version": "v1.0.0"}'
        self.pages[f"{folder}/v1.0.0.mod"] = manifest.encode()
        self.redirects[f"{folder}/v1.0.0.zip"] = f"{files.url}/blob/1?signed=yes"
        source = 'package pad\nconst Text = "padded"\n'
        files.pages["/blob/1?signed=yes"] = zipped(
            {"pad.test/pad@v1.0.0/go.mod": manifest, "pad.test/pad@v1.0.0/pad.go": source}
        )

    def add_maven(self, name: str, packaging: str) -> None:
        """test:NAME:1, under /maven/."""
        stem = f"/maven/test/{name}/1/{name}-1"
        pom = (
            f"<project><modelVersion>4.0.0</modelVersion><groupId>test</groupId><artifactId>{name}</artifactId>"
            f"<version>1</version><packaging>{packaging}</packaging></project>"
        )
        for ending, content in ((".pom", pom.encode()), (".jar", zipped({"pad.txt": "padded"}))):
            self.pages[stem + ending] = content
            self.pages[f"{stem}{ending}.sha1"] = hashlib.sha1(content).hexdigest().encode()
