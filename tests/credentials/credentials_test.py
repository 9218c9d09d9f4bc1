"""Real clients use secrets that they never hold, against servers on the loopback."""

from __future__ import annotations

import base64
import gzip
import json
import os
import re
import socket
import subprocess
import threading
import unittest
import urllib.parse
from collections.abc import Iterator
from pathlib import Path

from fixture import BAILIFF, SECRET, CredentialTest
from tls_server import Exchange, make_certificate

CURL = 'curl -sS -H "Authorization: Bearer $TOKEN"'
BEARER = f"Bearer {SECRET}"
MASKED = "x" * len(SECRET)


def basic(user: str) -> str:
    return "Basic " + base64.b64encode(f"{user}:{SECRET}".encode()).decode()


class Clients(CredentialTest):
    def test_curl_node_and_python_keep_one_connection_each(self) -> None:
        server = self.serve()
        self.bind(server)
        (self.workspace / "get.py").write_text(f"""
import http.client, os, ssl
context = ssl.create_default_context()
context.verify_flags |= ssl.VERIFY_X509_STRICT
client = http.client.HTTPSConnection(os.environ["https_proxy"][7:], context=context)
client.set_tunnel("{server.host}")
for _ in range(2):
    client.request("POST", "/", b"x", {{"Authorization": "Bearer " + os.environ["TOKEN"]}})
    print(client.getresponse().read().decode(), end="")
""")
        # Before 22.21, Node's own clients ignore the proxy's variables.
        (self.workspace / "get.js").write_text(f"""
const {{ port }} = new URL(process.env.https_proxy);
require("http").request({{ host: "127.0.0.1", port, method: "CONNECT", path: "{server.host}", agent: new (require("http").Agent)() }})
  .on("connect", (_, socket) => {{
    const agent = new (require("https").Agent)({{ socket, keepAlive: true, maxSockets: 1 }});
    const headers = {{ authorization: "Bearer " + process.env.TOKEN }};
    for (const _ of [1, 2]) require("https").get("{server.url}", {{ agent, headers }}, (got) => got.pipe(process.stdout));
  }}).end();
""")
        output = self.output(
            f"{CURL} {server.url}/ {server.url}/ && python3 get.py && node get.js && "
            f'{CURL} --socks5 "${{https_proxy#http://}}" {server.url}/ {server.url}/'
        )
        self.assertEqual(output, f"echo Bearer {MASKED}\n" * 8)
        self.assertEqual(self.logins(server), [BEARER] * 8)
        self.assertEqual(len({seen.port for seen in server.seen}), 4)

    def test_npm_with_an_authority_of_its_own(self) -> None:
        server = self.serve(lambda exchange: exchange.send(b"{}"))
        self.bind(server, 'header: "Authorization: Bearer {secret}"')
        (self.workspace / ".npmrc").write_text(f"cafile=own.pem\nregistry={server.url}\nfetch-retries=0\n")
        make_certificate(self.workspace / "own.pem", "DNS:other.test")
        self.output("npm ping")
        self.assertEqual(self.logins(server), [BEARER])

    def test_git_fetches_and_pushes_without_being_told(self) -> None:
        def backend(exchange: Exchange) -> None:
            body = b"".join(exchange.body())
            if exchange.headers["Authorization"] != basic("x-access-token"):
                return exchange.send(status=401, WWW_Authenticate='Basic realm="git"')
            path, _, query = exchange.path.partition("?")
            variables = {
                "GIT_PROJECT_ROOT": str(self.root),
                "GIT_HTTP_EXPORT_ALL": "1",
                "REMOTE_USER": "me",
                "REQUEST_METHOD": exchange.command,
                "PATH_INFO": path,
                "QUERY_STRING": query,
                "CONTENT_TYPE": exchange.headers.get("Content-Type", ""),
                "HTTP_CONTENT_ENCODING": exchange.headers.get("Content-Encoding", ""),
                "GIT_PROTOCOL": exchange.headers.get("Git-Protocol", ""),
            }
            page = subprocess.run(["git", "http-backend"], input=body, env=self.env | variables, capture_output=True)
            head, _, content = page.stdout.partition(b"\r\n\r\n")
            exchange.send(content, Content_Type=re.findall(r"Content-Type: (\S+)", head.decode())[0])

        subprocess.run(["git", "init", "-q", "--bare", "-b", "main", self.root / "app.git"], env=self.env, check=True)
        server = self.serve(backend)
        # Past git's buffer, so that it is sent in chunks.
        (self.workspace / "data").write_bytes(os.urandom(1_500_000))
        self.bind(server, 'path: "/app.git/**"')
        self.output(
            "git init -q -b main && git add data && git -c user.name=a -c user.email=a@a.test commit -qm one && "
            f"git push -q {server.url}/app.git main && git init -q /tmp/copy && "
            f"git -C /tmp/copy fetch -q {server.url}/app.git main && git -C /tmp/copy show FETCH_HEAD:data | cmp - data"
        )
        other = self.result(f"git ls-remote {server.url}/other.git")
        self.assertIsNone(self.logins(server)[-1])
        self.assertIn('method: "GET" path: "/other.git/info/refs"', " ".join(other["notes"]))

    def test_bodies_stream_in_constant_memory(self) -> None:
        arrived = threading.Event()
        piece, count = b"." * (1 << 20), 48

        def events() -> Iterator[bytes]:
            yield b"data: one\n\n"
            yield b"data: two\n\n" if arrived.wait(60) else b"late\n"

        def answer(exchange: Exchange) -> None:
            if exchange.path == "/arrived":
                arrived.set()
            if exchange.path == "/events":
                exchange.send(events())
            elif exchange.path == "/packed":
                exchange.send(gzip.compress(piece) * count, Content_Encoding="gzip")
            else:
                size = sum(map(len, exchange.body()))
                parent = exchange.headers["X-Peak-Of"]
                exchange.send(f"{size} {peak(int(parent)) if parent else ''}\n".encode())

        def peak(pid: int) -> str:
            return re.findall(r"VmHWM:\s*(\d+)", Path(f"/proc/{pid}/status").read_text())[0]

        server = self.serve(answer)
        self.bind(server)
        ask = f'curl -s -H "X-Peak-Of: $pid" {server.url}/'
        command = (
            f"read pid; curl -sN {server.url}/events | {{ read one; curl -s -o /dev/null {server.url}/arrived; cat; }}; "
            f"{ask}; curl -s {server.url}/packed | gunzip | {CURL} -T - {server.url}/; {ask}"
        )
        with subprocess.Popen(
            [BAILIFF, "run", "--policy", self.policy, "-c", command],
            cwd=self.workspace,
            env=self.env | {"ASAN_OPTIONS": "quarantine_size_mb=1"},
            stdin=subprocess.PIPE,
            stdout=subprocess.PIPE,
            text=True,
        ) as run:
            _, two, _, before, sent, _, after = run.communicate(f"{run.pid}\n", timeout=300)[0].split()
        self.assertEqual((two, int(sent)), ("two", count << 20))
        self.assertLess(int(after) - int(before), 24 << 10)

    def test_a_client_tries_again_when_a_kept_connection_is_dropped(self) -> None:
        def answer(exchange: Exchange) -> None:
            exchange.close_connection = len(server.seen) == 2
            if not exchange.close_connection:
                exchange.send(b"ok ")

        server = self.serve(answer)
        self.bind(server)
        self.assertEqual(self.output(f"curl -sS {server.url}/ {server.url}/"), "ok ok ")

    def test_requests_in_a_row_are_each_judged(self) -> None:
        server = self.serve(tls=False)
        self.set_policy(f'network {{ allow_request {{ host: "{server.host}" path: "/ok/*" }} }}')
        inner = "GET /hidden HTTP/1.1\r\n\r\n"
        rows = [
            f"\r\nPUT /ok/1 HTTP/1.1\r\nExpect: 100-continue\r\nContent-Length: {len(inner)}\r\n\r\n{inner}\r\n"
            "HEAD /ok/2 HTTP/1.1\r\n\r\n"
            f"PUT /ok/3 HTTP/1.1\r\nTransfer-Encoding: chunked\r\n\r\n{len(inner):x}\r\n{inner}\r\n0\r\n\r\n{inner}",
            f"PUT /ok/4 HTTP/1.1\r\nTransfer-Encoding: chunked\r\nContent-Length: 5\r\n\r\n0\r\n\r\n{inner}",
            f"PUT /ok/5 HTTP/1.1\r\nTransfer-Encoding: identity\r\n\r\n{inner}",
            "PUT /ok/7 HTTP/1.0\r\nTransfer-Encoding: chunked\r\n\r\n0\r\n\r\n",
            f"GET /ok/6 HTTP/1.0\r\nUpgrade: h2c\r\n\r\n{inner}",
        ]
        (self.workspace / "send.py").write_text(f"""
import re, socket
for row in {rows!r}:
    client = socket.create_connection({server.server_address!r})
    client.sendall(row.encode())
    print(*re.findall(r"HTTP/1.1 (\\d+)", client.makefile().read()))
""")
        self.assertEqual(self.output("python3 send.py"), "100 200 200 200 403\n400\n400\n400\n200\n")
        self.assertEqual([seen.path for seen in server.seen], ["/ok/1", "/ok/2", "/ok/3", "/ok/6"])
        self.assertIsNone(server.seen[-1].headers["Upgrade"])

    def test_plain_http_and_localhost(self) -> None:
        one, two = self.serve(tls=False), self.serve(tls=False)
        local, secure = self.serve(tls=False, address="127.0.0.1"), self.serve(address="127.0.0.1")
        self.set_policy(f"""network {{
          allow_host: ["{one.host}", "{two.host}", "{local.host}"]
          allow_request {{ host: "localhost:{secure.server_port}" method: "get" }}
          credential {{ variable: "TOKEN" host: ["{one.host}", "localhost:{local.server_port}", "{secure.host}"] }} }}""")
        output = self.output(
            f"{CURL} {one.url}/ {one.url}/ {two.url}/ {one.url}/ {local.url}/ {secure.url}/; "
            f"{CURL} -p {one.url}/; {CURL} --noproxy '*' {one.url}/; {CURL} -X PUT {secure.url}/"
        )
        self.assertEqual(self.logins(one) + self.logins(local) + self.logins(secure), [BEARER] * 7)
        self.assertRegex(str(self.logins(two)), "placeholder")
        self.assertIn("PUT / to localhost", output)

    def test_without_namespaces(self) -> None:
        far, local = self.serve(), self.serve(address="127.0.0.1")
        self.set_policy(f"""sandbox {{ minimum: REDUCED maximum: REDUCED require: NETWORK_CONFINED }}
          network {{ allow_host: "{far.host}" allow_request {{ host: "{local.host}" method: "GET" }}
                    credential {{ variable: "TOKEN" host: ["{far.host}", "{local.host}"] }} }}""")
        output = self.output(
            f"{CURL} {far.url}/ {local.url}/; {CURL} -X PUT {local.url}/; "
            f"! {CURL} --noproxy '*' {far.url}/ && ! cat /proc/[0-9]*/environ 2> /dev/null | grep -a 'canary-[7]'"
        )
        self.assertRegex(output, f"(?s)^(echo Bearer {MASKED}\n){{2}}.*PUT / to")
        self.assertEqual(self.logins(far) + self.logins(local), [BEARER] * 2)

    def test_behind_the_hosts_own_proxy(self) -> None:
        def proxy(exchange: Exchange) -> None:
            if exchange.command != "CONNECT":
                return exchange.send(b"plain\n")
            exchange.close_connection = True
            with socket.create_connection(("127.0.0.2", site.server_port)) as onward:

                def back() -> None:
                    while data := onward.recv(65536):
                        exchange.wfile.write(data)

                exchange.wfile.write(b"HTTP/1.1 200 OK\r\n\r\n")
                threading.Thread(target=back, daemon=True).start()
                while data := exchange.connection.recv(65536):
                    onward.sendall(data)

        certificate = make_certificate(self.root / "named.pem", "DNS:api.site.test")
        site, upstream = self.serve(certificate=certificate), self.serve(proxy, tls=False)
        self.env |= {"all_proxy": upstream.url, "SSL_CERT_FILE": str(certificate)}
        self.set_policy('network { allow_host: "*.site.test" credential { variable: "TOKEN" host: "*.site.test" } }')
        result = self.result(
            f"{CURL} https://api.site.test/ https://other.site.test/ http://api.site.test/; curl -s http://api.site.test/"
        )
        self.assertEqual(
            [(one.headers["Host"], one.headers["Authorization"]) for one in site.seen], [("api.site.test", BEARER)]
        )
        self.assertEqual(self.logins(upstream), [None] * 3)
        self.assertRegex(str(self.refusals(result)), "hostname mismatch.*over plain HTTP only on the loopback")
        self.assertTrue(result["stdout"]["text"].endswith("plain\n"))


class Echoes(CredentialTest):
    def test_no_response_shows_the_secret(self) -> None:
        page = b"." * 3000 + SECRET.encode() + b"!" * 3000

        def answer(exchange: Exchange) -> None:
            login = exchange.headers["Authorization"] or ""
            if exchange.path == "/split":
                exchange.send(bytes([byte]) for byte in login.encode())
            elif exchange.path == "/gzip":
                exchange.send(gzip.compress(login.encode()), Content_Encoding="gzip")
            elif exchange.path == "/br":
                exchange.send(login.encode()[::-1], Content_Encoding="br")
            elif exchange.path == "/moved":
                exchange.send(status=302, Location="/?" + urllib.parse.quote(SECRET, safe=""))
            elif exchange.path == "/stored":
                first, last = map(int, re.findall(r"\d+", exchange.headers["Range"]))
                part = page[first : last + 1]
                exchange.send(part, 206, Content_Range=f"bytes {first}-{first + len(part) - 1}/{len(page)}")
            else:
                exchange.send(login.encode())

        server = self.serve(answer)
        self.bind(server)
        result = self.result(
            f"cd /tmp; for page in split gzip br; do {CURL} --compressed {server.url}/$page; echo; done; "
            f'curl -s -w "%header{{location}}\\n" {server.url}/moved; curl -s -r 2998-3004 {server.url}/stored; echo; '
            f'curl -s -u "me:$TOKEN" {server.url}/ | cut -c7- | base64 -d | grep -ac canary'
        )
        split, packed, unreadable, _, moved, part, found = result["stdout"]["text"].splitlines()
        self.assertEqual([split, packed, part, found], [f"Bearer {MASKED}"] * 2 + ["..xxxxx", "0"])
        self.assertIn("cannot be checked for secrets", unreadable)
        self.assertRegex(moved, r"^/\?x+$")
        self.assertEqual(self.logins(server)[-1], basic("me"))
        self.assertEqual(server.seen[1].headers["Accept-Encoding"], "gzip")
        self.assertIn("shown as xxxxxx", " ".join(result["notes"]))

    def test_a_login_that_the_server_decodes(self) -> None:
        self.env["TOKEN"] = basic("me").split()[1]
        server = self.serve(lambda exchange: exchange.send(base64.b64decode(exchange.headers["Authorization"][6:])))
        self.bind(server, 'header: "Authorization: Basic {secret}"')
        self.assertEqual(self.output(f"curl -s {server.url}/"), f"me:{MASKED}")

    def test_a_compressed_size_does_not_grade_a_guess(self) -> None:
        def answer(exchange: Exchange) -> None:
            page = f"{exchange.path} {exchange.headers['Authorization']}"
            exchange.send(gzip.compress(page.encode()), Content_Encoding="gzip")

        server = self.serve(answer)
        self.bind(server)
        head = self.output(f"{CURL} --compressed -I {server.url}/canary-7")
        self.assertIn("200 OK", head)
        self.assertNotIn("Content-Length", head)

    def test_a_charset_that_the_command_chooses(self) -> None:
        def answer(exchange: Exchange) -> None:
            charset = exchange.headers["Accept-Charset"]
            page = exchange.headers["Authorization"].encode(charset)
            exchange.send(page, Content_Type=f'text/plain; Charset="{charset}"')

        server = self.serve(answer)
        self.bind(server)
        output = self.output(
            f'for one in IBM037 UTF-32 ISO-8859-1; do {CURL} -H "Accept-Charset: $one" {server.url}/; done'
        )
        self.assertRegex(output, f"^(bailiff: .*cannot be checked for secrets.*\n){{2}}Bearer {MASKED}$")

    def test_a_header_that_servers_cut_short_gets_no_secret(self) -> None:
        server = self.serve()
        self.bind(server)
        names = ("X-Request-Id", "User_Agent")
        self.output(f"{CURL} {server.url}/ " + " ".join(f'-H "{name}: $TOKEN"' for name in names))
        for name in names:
            self.assertIn("placeholder", server.seen[0].headers[name])

    def test_one_secret_is_not_encoded_anew_for_another(self) -> None:
        self.env |= {"TOKEN": "canaryAbcdEfgh123456", "OTHER": "second-one1"}
        server = self.serve()
        self.bind(server, more=f'network {{ credential {{ variable: "OTHER" host: "{server.host}" }} }}')
        self.output(
            f'curl -s -H "Authorization: Basic $(printf %s::::: $OTHER | base64 -w0)$TOKEN" {server.url}/; '
            f"curl -s -u $TOKEN:$OTHER {server.url}/"
        )
        mixed, both = map(str, self.logins(server))
        self.assertTrue(mixed.endswith(self.env["TOKEN"]), mixed)
        self.assertEqual(base64.b64decode(both[6:]).decode(), "{TOKEN}:{OTHER}".format(**self.env))


class Bounds(CredentialTest):
    def test_a_body_that_the_server_leaves_unread_is_no_request(self) -> None:
        server = self.serve(lambda exchange: exchange.send(status=404 if exchange.path == "/v1/gone" else 200))
        self.bind(server, 'method: ["GET", "POST"] path: "/v1/**"')
        (self.workspace / "start").write_bytes(b"DELETE /admin HTTP/1.1\r\nX: ")
        firsts = [("GET", "/v1/a"), ("POST", "/other"), ("POST", "/v1/gone")]
        self.output(
            "; ".join(
                f"curl -s -X {method} --data-binary @start {server.url}{path} --next {CURL[5:]} {server.url}/v1/b"
                for method, path in firsts
            )
        )
        given = [(one.method, one.path) for one in server.seen if one.headers["Authorization"]]
        self.assertEqual(given, [("GET", "/v1/b")] * len(firsts))

        server = self.serve(lambda exchange: exchange.send())
        self.set_policy(f'network {{ allow_request {{ host: "{server.host}" method: "OPTIONS" }} }}')
        (self.workspace / "whole").write_bytes(b"DELETE /admin HTTP/1.1\r\n\r\n")
        self.output(f"curl -s -X OPTIONS --data-binary @whole {server.url}/")
        self.assertEqual([(one.method, one.headers["Connection"]) for one in server.seen], [("OPTIONS", "close")])

    def test_it_goes_only_to_its_own_requests(self) -> None:
        elsewhere = self.serve()
        server = self.serve(lambda exchange: exchange.send(status=302, Location=elsewhere.url))
        self.set_policy(f"""network {{ allow_host: ["{server.host}", "{elsewhere.host}"]
          credential {{ variable: "TOKEN" host: "{server.host}" method: "GET" path: "/v1/**" }} }}""")
        wrong = [
            "-X PUT @/v1/a",
            "@/v2/a",
            "--path-as-is @/v1/%2e%2e/v2",
            "-H 'X-HTTP-Method-Override: DELETE' @/v1/b",
            "-H 'Host: other.test' @/v1/c",
            "--request-target https://other.test/v1/d @",
            "-H 'Upgrade: websocket' @/v1/e",
            "-H 'Forwarded: for=a; Host=\"other.test\"' @/v1/g",
            "-H 'X-Forwarded_Host: other.test' @/v1/h",
            "-H 'X.HTTP.Method.Override: DELETE' @/v1/i",
            "'@/v1/j?+_method=DELETE'",
            "-H 'Content_Length: 200' @/v1/k",
            "--connect-to other.test:443:" + server.host + " -k -H 'Host: " + server.host + "' https://other.test/v1/f",
        ]
        result = self.result("; ".join(f"{CURL} {one}".replace("@", server.url) for one in wrong))
        self.assertEqual(server.seen, [])
        self.assertEqual([one["reason"] for one in self.refusals(result)], ["REQUEST_NOT_ALLOWED"] * len(wrong))

        self.output(f'{CURL} -A "$TOKEN" --location-trusted "{server.url}/v1/$TOKEN"')
        self.assertEqual(self.logins(server), [BEARER])
        self.assertNotIn(SECRET, server.seen[0].path + server.seen[0].headers["User-Agent"])
        self.assertRegex(str(self.logins(elsewhere)), "placeholder")

        with self.policy.open("a") as policy:
            policy.write(self.refusals(result)[0]["suggestion"])
        self.output(f"{CURL} -X PUT {server.url}/v1/a")
        self.assertEqual(self.logins(server), [BEARER] * 2)

    def test_the_host_has_to_trust_the_server_for_that_name(self) -> None:
        misnamed = make_certificate(self.root / "misnamed.pem", "IP:127.0.0.3")
        for certificate, why in ((self.certificate, "self-signed"), (misnamed, "address mismatch")):
            self.env["SSL_CERT_FILE"] = str(misnamed)
            server = self.serve(certificate=certificate)
            self.bind(server)
            (refusal,) = self.refusals(self.result(f"{CURL} -k {server.url}/"))
            self.assertEqual((refusal["reason"], server.seen), ("SERVER_NOT_TRUSTED", []))
            self.assertIn(why, refusal["message"])

    def test_requests_are_limited_and_audited_in_a_rules_grant(self) -> None:
        server, log = self.serve(), self.root / "audit.jsonl"
        self.set_policy(f"""audit {{ log: "{log}" }}
          rule {{ verdict: ALLOW program: "curl" network {{
            allow_request {{ host: "{server.host}" method: ["GET", "HEAD"] path: "/pub/*" }}
            credential {{ variable: "TOKEN" host: "{server.host}" path: "/pub/b" header: "X-Key: k {{secret}}" }} }} }}""")
        result = self.result(
            f"curl -s {server.url}/pub/a {server.url}/pub/b?q {server.url}/c; curl -s -X GET -d x {server.url}/pub/a"
        )
        self.assertEqual(
            [(one.path, one.headers["X-Key"]) for one in server.seen], [("/pub/a", None), ("/pub/b?q", f"k {SECRET}")]
        )
        self.assertEqual(
            [one["suggestion"] for one in self.refusals(result)],
            [
                f'network {{ allow_request {{ host: "{server.host}" method: "GET" path: "/c" }} }}',
                f'network {{ allow_request {{ host: "{server.host}" method: "GET" method: "POST" path: "/pub/a" }} }}',
            ],
        )
        records = [json.loads(line) for line in log.read_text().splitlines()]
        self.assertEqual(
            [
                (one["event"], one["attempt"]["request"], one.get("credentials"))
                for one in records
                if "request" in one.get("attempt", {})
            ],
            [
                ("REQUEST", "GET /pub/a", None),
                ("REQUEST", "GET /pub/b", ["TOKEN"]),
                ("VIOLATION", "GET /c", None),
                ("VIOLATION", "GET /pub/a", None),
            ],
        )
        self.assertNotIn(SECRET, log.read_text())
        self.assertEqual(self.output('echo "[$TOKEN$https_proxy]"'), "[]\n")

    def test_a_limit_that_another_file_undoes_is_shown_as_a_comment(self) -> None:
        (self.root / "base.txtpb").write_text('version: 1 network { allow_host: "a.test" }')
        self.policy.write_text(
            'version: 1 extends: "base.txtpb" network { allow_request { host: "a.test" } allow_request { host: "b.test" } }'
        )
        shown = self.bailiff("policy", "show", str(self.policy)).stdout
        self.assertRegex(shown, r"\n# network .*allow_request.*a.test.*\nnetwork .*allow_request.*b.test")
        self.policy.write_text(shown)
        self.assertEqual(self.bailiff("policy", "show", str(self.policy)).returncode, 0)


class Sources(CredentialTest):
    def test_the_variable_is_out_of_reach_in_runs_jobs_and_residents(self) -> None:
        server = self.serve()
        self.env |= {"SOURCE": SECRET, "COPY": f"user:{SECRET}"}
        self.bind(server, 'from_variable: "SOURCE"', 'env { pass: ["SOURCE", "COPY", "TOKEN"] }')
        command = (
            f"env; cat /proc/*/environ /proc/*/cmdline /.bailiff/trust/*.pem 2> /dev/null | grep -ac 'canary-[7]\\|PRIVAT[E] KEY'; "
            f"{CURL} {server.url}/"
        )
        policy = ("--policy", str(self.policy))
        self.addCleanup(self.bailiff, "resident", "stop", "--all", *policy)
        outputs = [self.output(command), *(self.output(command, "--resident", "one") for _ in range(2))]
        job = self.bailiff("job", "start", *policy, "-c", command).stdout.strip()
        self.bailiff("job", "wait", job)
        outputs.append(self.bailiff("job", "logs", job).stdout)
        for output in outputs:
            self.assertTrue(output.endswith(f"\n0\necho Bearer {MASKED}\n"), output)
        self.assertEqual(self.logins(server), [BEARER] * 4)
        kept = [path for path in self.home.rglob("*") if path.is_file()]
        self.assertTrue(kept)
        self.assertEqual([path for path in kept if SECRET.encode() in path.read_bytes()], [])

    def test_a_file_as_people_save_it(self) -> None:
        server = self.serve()
        self.bind(server, 'from_file: "~/token" basic_user: "me"')
        (refusal,) = self.refusals(self.result(f"{CURL} {server.url}/"))
        self.assertEqual(refusal["reason"], "CREDENTIAL_UNAVAILABLE")
        self.assertIn("~/token cannot be read", refusal["message"])
        (self.home / "token").write_bytes(b"\xef\xbb\xbf" + SECRET.encode() + b"\r\n")
        self.output(f"! cat ~/token && curl -s {server.url}/ && {CURL} {server.url}/")
        self.assertEqual(self.logins(server), [basic("me")] * 2)
        self.bind(server, 'from_file: "~/token"', 'files { read: "~/tok*" }')
        self.assertIn(
            "commands could reach it", self.bailiff("run", "--policy", str(self.policy), "-c", "cat ~/token").stderr
        )

    def test_a_client_of_serve_is_asked_once_in_a_run(self) -> None:
        server = self.serve()
        self.bind(server, "from_callback: true")
        questions = []
        with subprocess.Popen(
            [BAILIFF, "serve", "--policy", self.policy],
            cwd=self.workspace,
            env=self.env,
            stdin=subprocess.PIPE,
            stdout=subprocess.PIPE,
            text=True,
        ) as serve:

            def run(answer: dict[str, object], **more: str) -> str:
                command = f"{CURL} {server.url}/ {server.url}/"
                message = {"id": 1, "method": "Run", "params": {"command": command, **more}}
                while True:
                    print(json.dumps({"jsonrpc": "2.0", **message}), file=serve.stdin, flush=True)
                    message = json.loads(serve.stdout.readline())
                    if message.get("method") != "GetCredential":
                        return message["result"]["stdout"]["text"]
                    questions.append(message["params"]["request"])
                    message = {"id": message["id"], **answer}

            self.assertEqual(run({"result": {"secret": SECRET}}), f"echo Bearer {MASKED}\n" * 2)
            self.assertEqual(questions, [{"variable": "TOKEN", "host": server.host}])
            self.addCleanup(self.bailiff, "resident", "stop", "--all", "--policy", str(self.policy))
            self.assertEqual(run({"result": {"secret": SECRET}}, resident="one"), f"echo Bearer {MASKED}\n" * 2)
            self.assertIn("callback has no secret", run({"error": {"code": 1, "message": "none"}}))
            self.assertIn("control character", run({"result": {"secret": "one-line\r\nAnother: line"}}))
        self.assertEqual(self.logins(server), [BEARER] * 4)


if __name__ == "__main__":
    unittest.main()
