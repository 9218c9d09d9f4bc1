sh_test(
    name = "containers_test",
    srcs = ["containers_test.sh"],
    data = [
        "containers_test.py",
        "imitate.py",
        "//cli:bailiff",
        "//examples:ci_worker",
    ],
    target_compatible_with = ["@platforms//os:linux"],
)
