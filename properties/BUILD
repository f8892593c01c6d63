load("//tools/build_defs:cc.bzl", "cc_library", "cc_test")

package(default_visibility = ["//:from_properties"])

cc_library(
    name = "generator",
    srcs = [
        "choose.h",
        "draw_shape.cc",
        "draw_shape.h",
        "generator.cc",
        "simpler.cc",
        "vary.cc",
    ],
    hdrs = [
        "domain.h",
        "generator.h",
        "simpler.h",
        "vary.h",
    ],
    deps = [
        "//core",
        "@conda//:rapidcheck",
    ],
)

cc_library(
    name = "laws",
    srcs = [
        "law_check.cc",
        "laws.cc",
    ],
    hdrs = [
        "law_check.h",
        "laws.h",
    ],
    deps = [
        "//golden:known_bugs",
        "//harness",
    ],
)

cc_library(
    name = "checker_pool",
    hdrs = ["checker_pool.h"],
    deps = ["//harness"],
)

cc_library(
    name = "campaign",
    srcs = [
        "campaign.cc",
        "explain.cc",
        "explain.h",
        "finding.cc",
        "prober.cc",
        "prober.h",
        "tally.cc",
    ],
    hdrs = [
        "campaign.h",
        "finding.h",
        "tally.h",
    ],
    deps = [
        ":checker_pool",
        ":generator",
        "//golden:known_bugs",
    ],
)

cc_library(
    name = "suite",
    testonly = True,
    srcs = ["suite.cc"],
    hdrs = ["suite.h"],
    deps = [
        ":checker_pool",
        ":generator",
        ":laws",
        "@conda//:gtest",
    ],
)

cc_test(
    name = "reference_backend_test",
    srcs = ["reference_backend_test.cc"],
    main = "//harness:test_main",
    deps = [
        ":suite",
        "//device/reference",
    ],
)
