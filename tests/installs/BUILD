sh_test(
    name = "installs_test",
    srcs = ["installs_test.sh"],
    data = [
        "installing.py",
        "installs_test.py",
        "registry.py",
        "//cli:bailiff",
        "//tests/credentials:tls_server.py",
    ],
    env_inherit = ["BAILIFF_TOOLS"],
    target_compatible_with = ["@platforms//os:linux"],
)
