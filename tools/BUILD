load("//tools/build_defs:cc.bzl", "cc_binary")

package(default_visibility = ["//visibility:public"])

cc_binary(
    name = "convcheck",
    srcs = ["main.cc"],
    deps = [
        "//device:registry",
        "//harness",
        "//tools/campaign",
        "//tools/cli:check_commands",
        "//tools/export:export_command",
        "//tools/formats:import_command",
        "//tools/golden:commands",
        "//tools/npu",
    ],
)

cc_binary(
    name = "benchmark",
    srcs = [
        "speed/main.cc",
        "speed/timings.cc",
        "speed/timings.h",
    ],
    data = [
        ":convcheck",
        "//tools/formats:testdata/resnet50.txt",
        "//tools/formats:testdata/small-500.txt",
    ],
    deps = [
        "//device:registry",
        "//golden:files",
        "//harness",
        "//reference",
        "//tools/formats:read",
    ],
)
