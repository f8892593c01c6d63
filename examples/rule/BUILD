load("@rules_cc//cc:defs.bzl", "cc_test")

filegroup(
    name = "sources",
    srcs = ["fits_l1.c"],
    visibility = ["//:from_tools"],
)

# A rule as a test. Without FIXED it fails.
cc_test(
    name = "fits_l1_test",
    srcs = ["fits_l1.c"],
    local_defines = ["FIXED"],
    deps = ["//tools/rules:rule_test_main"],
)
