exports_files(["tls_server.py"])

sh_test(
    name = "credentials_test",
    srcs = ["credentials_test.sh"],
    data = [
        "credentials_test.py",
        "fixture.py",
        "tls_server.py",
        "//cli:bailiff",
    ],
    target_compatible_with = ["@platforms//os:linux"],
)
