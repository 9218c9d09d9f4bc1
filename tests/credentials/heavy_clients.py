"""Clients that are too large for every run of the tests. `./dev credentials` runs these."""

from __future__ import annotations

import os
import unittest

from fixture import SECRET, CredentialTest
from tls_server import Exchange

BEARER = f"Bearer {SECRET}"


class HeavyClients(CredentialTest):
    def setUp(self) -> None:
        super().setUp()
        self.tools = os.environ["BAILIFF_CLIENTS"]
        self.env["PATH"] = f"{self.tools}/bin:{self.env['PATH']}"
        self.grant = f'files {{ read: "{self.tools}" }}'

    def test_go(self) -> None:
        server = self.serve()
        self.bind(server, more=self.grant)
        (self.workspace / "get.go").write_text(f"""package main
import ("io"; "net/http"; "os")
func main() {{
  for range 2 {{
    request, _ := http.NewRequest("GET", "{server.url}/", nil)
    request.Header.Set("Authorization", "Bearer " + os.Getenv("TOKEN"))
    response, err := http.DefaultClient.Do(request)
    if err != nil {{ panic(err) }}
    io.Copy(os.Stdout, response.Body)
  }}
}}
""")
        self.assertRegex(
            self.output("CGO_ENABLED=0 GOTOOLCHAIN=local GOPROXY=off go run get.go"), r"^(echo Bearer x+\n){2}$"
        )
        self.assertEqual(self.logins(server), [BEARER] * 2)
        self.assertEqual(len({seen.port for seen in server.seen}), 1)

    def test_java(self) -> None:
        server = self.serve()
        self.bind(server, more=self.grant)
        (self.workspace / "Get.java").write_text(f"""
import java.net.*;
import java.net.http.*;
class Get {{
  public static void main(String[] words) throws Exception {{
    var url = URI.create("{server.url}/");
    var login = "Bearer " + System.getenv("TOKEN");
    var request = HttpRequest.newBuilder(url).header("Authorization", login).build();
    System.out.print(HttpClient.newHttpClient().send(request, HttpResponse.BodyHandlers.ofString()).body());
    var old = url.toURL().openConnection();
    old.setRequestProperty("Authorization", login);
    old.getInputStream().transferTo(System.out);
  }}
}}
""")
        self.assertRegex(self.output("java Get.java"), r"^(echo Bearer x+\n){2}$")
        self.assertEqual(self.logins(server), [BEARER] * 2)

    def test_cargo(self) -> None:
        def registry(exchange: Exchange) -> None:
            if exchange.headers["Authorization"] != SECRET:
                exchange.send(status=401)
            elif exchange.path == "/config.json":
                exchange.send(f'{{"dl": "{server.url}/dl", "auth-required": true}}'.encode())
            else:
                exchange.send(
                    b'{"name": "pad", "vers": "1.0.0", "deps": [], "features": {}, "cksum": "%s"}' % (b"0" * 64)
                )

        server = self.serve(registry)
        self.set_policy(f"""{self.grant} network {{ allow_request {{ host: "{server.host}" method: "GET" }}
          credential {{ variable: "CARGO_REGISTRIES_OWN_TOKEN" from_variable: "TOKEN" host: "{server.host}" }} }}""")
        (self.workspace / ".cargo").mkdir()
        (self.workspace / ".cargo/config.toml").write_text(
            f'[registries.own]\nindex = "sparse+{server.url}/"\ncredential-provider = "cargo:token"\n'
        )
        (self.workspace / "lib.rs").touch()
        (self.workspace / "Cargo.toml").write_text(
            '[package]\nname = "app"\n[lib]\npath = "lib.rs"\n[dependencies]\npad = { version = "1", registry = "own" }\n'
        )
        self.assertIn('name = "pad"', self.output("cargo generate-lockfile && cat Cargo.lock"))

    def test_fetch_in_node(self) -> None:
        server = self.serve()
        self.bind(server, more=self.grant)
        (self.workspace / "get.mjs").write_text(f"""
const headers = {{ authorization: "Bearer " + process.env.TOKEN }};
process.stdout.write(await (await fetch("{server.url}/", {{ headers }})).text());
""")
        self.assertRegex(self.output("node get.mjs"), r"^echo Bearer x+\n$")
        self.assertEqual(self.logins(server), [BEARER])


if __name__ == "__main__":
    unittest.main()
