load("//tools/build_defs:cc.bzl", "cc_library", "cc_test")

package(default_visibility = ["//:from_dispatch"])

cc_library(
    name = "dispatch",
    srcs = [
        "case_fields.cc",
        "case_fields.h",
        "chart.cc",
        "child_process.cc",
        "domain.cc",
        "judge.cc",
        "lab.cc",
        "npu_truth.cc",
        "rule.cc",
        "search.cc",
        "shrink.cc",
        "shrink.h",
        "stopwatch.cc",
        "survey.cc",
        "validate.cc",
    ],
    hdrs = [
        "chart.h",
        "child_process.h",
        "domain.h",
        "judge.h",
        "lab.h",
        "npu_truth.h",
        "rule.h",
        "search.h",
        "stopwatch.h",
        "survey.h",
        "validate.h",
    ],
    copts = ["-O1"],
    deps = [
        "//harness:timed_buffers",
        "//properties:campaign",
        "//simulator/npu",
    ],
)

cc_library(
    name = "user_rule",
    srcs = ["user_rule.cc"],
    hdrs = ["user_rule.h"],
    copts = ["-O1"],
    deps = [
        ":dispatch",
        "//device:dynamic_library",
        "//include:rule",
    ],
)

cc_library(
    name = "rules",
    srcs = glob(["rules/*.cc"]),
    hdrs = glob(["rules/*.h"]),
    copts = ["-O1"],
    deps = [
        ":dispatch",
        "//device/gpu:vendor_library",
        "//device/kernels:routing",
    ],
)

cc_test(
    name = "dispatch_test",
    srcs = [
        "validate_test.cc",
        "vectors_test.cc",
    ],
    data = glob(["testdata/*.json"]),
    main = "//harness:test_main",
    deps = [
        ":rules",
        ":user_rule",
        "//device:registry",
    ],
)
