load("//tools/build_defs:cc.bzl", "cc_library")
load("//tools/build_defs:embed.bzl", "embedded_files")

package(default_visibility = ["//:from_golden"])

embedded_files(
    name = "bug_files",
    srcs = glob(["bugs/*.json"]),
    function = "BugFiles",
)

cc_library(
    name = "files",
    srcs = ["files.cc"],
    hdrs = [
        "files.h",
        "json_fields.h",
    ],
    linkopts = ["-licuuc"],
    deps = [
        "//harness",
        "@conda//:json",
        "@conda//:xxhash",
    ],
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
        ":files",
    ],
)

cc_library(
    name = "replay",
    srcs = ["replay.cc"],
    hdrs = ["replay.h"],
    deps = [":known_bugs"],
)

cc_library(
    name = "store",
    srcs = [
        "npy.cc",
        "record.cc",
        "store.cc",
        "store_index.cc",
        "store_index.h",
        "verify.cc",
    ],
    hdrs = [
        "npy.h",
        "record.h",
        "store.h",
        "verify.h",
    ],
    deps = [":files"],
)

filegroup(
    name = "corpus",
    srcs = glob(["corpus/**"]),
)
