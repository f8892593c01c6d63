load("@rules_cc//cc:defs.bzl", "cc_binary")
load("//tools/build_defs:cc.bzl", "cc_test")

package(default_visibility = ["//:from_tools"])

exports_files(["depthwise.c"])

[
    cc_binary(
        name = name,
        srcs = ["depthwise.c"],
        copts = [
            "-Wall",
            "-Wextra",
            "-Werror",
            # The harness is to find the overrun, not a sanitizer.
            "-fno-sanitize=all",
        ],
        linkshared = True,
        local_defines = defines,
        deps = ["//include:plugin"],
    )
    for name, defines in [
        ("libdepthwise.so", []),
        (
            "libfixed.so",
            ["FIXED"],
        ),
    ]
]

cc_test(
    name = "depthwise_test",
    srcs = ["depthwise_test.cc"],
    data = [
        ":libdepthwise.so",
        ":libfixed.so",
        "//tools:convcheck",
    ],
    env = {"CONVCHECK": "$(rootpath //tools:convcheck)"},
    deps = ["//include:gtest"],
)
