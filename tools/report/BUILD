load("//tools/build_defs:cc.bzl", "cc_library")

package(default_visibility = ["//:from_tools"])

cc_library(
    name = "report",
    srcs = [
        "json_lines.cc",
        "text.cc",
    ],
    hdrs = [
        "json_lines.h",
        "text.h",
    ],
    deps = [
        "//properties:campaign",
        "@conda//:json",
    ],
)
