load("//tools/build_defs:cc.bzl", "cc_library")

package(default_visibility = ["//:from_harness"])

# Data, bounds and comparison: functions of values, with no process or backend involved.
cc_library(
    name = "oracle",
    srcs = [
        "compare.cc",
        "dropout_mask.cc",
        "expect.cc",
        "fill.cc",
        "locate.cc",
        "reduction.cc",
    ],
    hdrs = [
        "compare.h",
        "dropout_mask.h",
        "expect.h",
        "fill.h",
        "locate.h",
        "reduction.h",
        "result.h",
    ],
    deps = [
        "//core",
        "//reference",
    ],
)

cc_library(
    name = "harness",
    srcs = [
        "arena.cc",
        "arena.h",
        "check_limits.cc",
        "checker.cc",
        "guarded_run.cc",
        "guarded_run.h",
        "protocol.cc",
        "status.h",
        "trial.cc",
        "trial.h",
        "worker.cc",
        "worker_process.cc",
        "worker_process.h",
    ],
    hdrs = [
        "check_limits.h",
        "checker.h",
        "interrupt.h",
        "protocol.h",
        "worker.h",
    ],
    linkopts = ["-pthread"],
    deps = [":oracle"],
)

cc_library(
    name = "test_main",
    testonly = True,
    srcs = ["test_main.cc"],
    hdrs = ["test_main.h"],
    deps = [
        ":harness",
        "@conda//:gtest",
    ],
)
