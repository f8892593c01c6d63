load("//tools/build_defs:cc.bzl", "TEST_ENV")

# It reads the whole checkout, so its result is never taken from the cache.
sh_test(
    name = "package_test",
    timeout = "long",
    srcs = ["package_test.sh"],
    args = ["$(rootpath //tools:convcheck)"],
    data = [
        "//tools:convcheck",
        "//tools:environment",
        "//tools/cli:expect.sh",
    ],
    env = TEST_ENV,
    env_inherit = [
        "CONVCHECK_CUDA",
        "CUDA_HOME",
        "HOME",
        "PATH",
    ],
    tags = [
        "external",
        "no-sanitizer",
    ],
)
