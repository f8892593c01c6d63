load("//tools/build_defs:cc.bzl", "cc_binary")

package(default_visibility = ["//visibility:public"])

cc_binary(
    name = "convcheck",
    srcs = ["main.cc"],
    deps = [
        "//device:registry",
        "//harness",
        "//tools/cli:check_commands",
        "//tools/export:export_command",
        "//tools/formats:import_command",
        "//tools/golden:commands",
        "//tools/npu",
    ],
)
