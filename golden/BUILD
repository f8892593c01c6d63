load("//tools/build_defs:cc.bzl", "cc_library")
load("//tools/build_defs:embed.bzl", "embedded_files")

package(default_visibility = ["//:from_golden"])

embedded_files(
    name = "bug_files",
    srcs = glob(["bugs/*.json"]),
    function = "BugFiles",
)

cc_library(
    name = "known_bugs",
    srcs = [
        "condition.cc",
        "condition_names.cc",
        "condition_names.h",
        "known_bugs.cc",
    ],
    hdrs = [
        "condition.h",
        "known_bugs.h",
    ],
    deps = [
        ":bug_files",
        "//harness:oracle",
        "@conda//:json",
    ],
)
