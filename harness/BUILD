load("//tools/build_defs:cc.bzl", "cc_library", "cc_test")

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

cc_library(
    name = "broken_backend",
    testonly = True,
    srcs = ["broken_backend.cc"],
    hdrs = ["broken_backend.h"],
    deps = [
        "//device/reference",
        "//reference",
    ],
)

cc_test(
    name = "harness_test",
    srcs = [
        "checker_test.cc",
        "oracle_test.cc",
    ],
    main = ":test_main",
    deps = [
        ":broken_backend",
        ":harness",
    ],
)
