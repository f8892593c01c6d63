load("//tools/build_defs:cc.bzl", "cc_library", "cc_test")

package(default_visibility = ["//:from_properties"])

cc_library(
    name = "generator",
    srcs = [
        "choose.h",
        "draw_shape.cc",
        "generator.cc",
        "simpler.cc",
        "vary.cc",
    ],
    hdrs = [
        "dice.h",
        "domain.h",
        "draw_shape.h",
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
        "campaign_report.cc",
        "explain.cc",
        "explain.h",
        "finding.cc",
        "prober.cc",
        "prober.h",
        "tally.cc",
    ],
    hdrs = [
        "campaign.h",
        "campaign_report.h",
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
    name = "search",
    srcs = [
        "guide.cc",
        "guide.h",
        "mutate.cc",
        "mutate.h",
        "search.cc",
    ],
    hdrs = ["search.h"],
    deps = [
        ":campaign",
        ":generator",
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

cc_test(
    name = "properties_test",
    srcs = [
        "campaign_test.cc",
        "condition_test.cc",
        "fast_oracles_test.cc",
        "generator_test.cc",
    ],
    main = "//harness:test_main",
    deps = [
        ":campaign",
        ":generator",
        ":laws",
        ":search",
        "//harness:broken_backend",
        "//reference",
    ],
)

cc_test(
    name = "onednn_test",
    srcs = ["onednn_test.cc"],
    main = "//harness:test_main",
    deps = [
        ":campaign",
        ":laws",
        ":suite",
        "//device/onednn",
    ],
)

# The same properties on 25 times the cases, with no ISA cap. New vendor bugs make it fail.
# Choose other cases with --test_env=CONVCHECK_TEST_SEED=N.
sh_test(
    name = "onednn_hunt",
    timeout = "eternal",
    srcs = [":onednn_test"],
    args = ["--gtest_filter=Onednn.*"],
    env = {
        "CONVCHECK_TEST_ISA": "all",
        "CONVCHECK_TEST_SCALE": "25",
    },
    tags = ["manual"],
)
