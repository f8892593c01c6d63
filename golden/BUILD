load("@conda//:prefix.bzl", "PREFIX")
load("//tools/build_defs:cc.bzl", "UNOPTIMISED", "cc_library", "cc_test")
load("//tools/build_defs:embed.bzl", "embedded_files")

package(default_visibility = ["//:from_golden"])

embedded_files(
    name = "bug_files",
    srcs = [":entries"],
    function = "BugFiles",
)

filegroup(
    name = "entries",
    srcs = glob(["bugs/*.json"]),
)

filegroup(
    name = "reproducer_files",
    srcs = glob(["reproducers/*.py"]),
)

embedded_files(
    name = "reproducers",
    srcs = [":reproducer_files"],
    function = "ReproducerScripts",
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
    name = "record",
    srcs = [
        "npy.cc",
        "record.cc",
        "verify.cc",
    ],
    hdrs = [
        "npy.h",
        "record.h",
        "verify.h",
    ],
    deps = [":files"],
)

cc_library(
    name = "store",
    srcs = [
        "store.cc",
        "store_index.cc",
        "store_index.h",
    ],
    hdrs = ["store.h"],
    # A line of JSON costs little beside running its case, and optimising the parser takes long.
    copts = UNOPTIMISED,
    deps = [":record"],
)

filegroup(
    name = "corpus",
    srcs = glob(["corpus/**"]),
)

cc_test(
    name = "golden_test",
    srcs = [
        "corpora_test.cc",
        "known_bugs_test.cc",
        "store_test.cc",
        "test_backends.cc",
    ],
    data = [":corpus"] + glob(["bugs/*.json"]),
    env = {"CONVCHECK_ENV": PREFIX},
    main = "//harness:test_main",
    deps = [
        ":replay",
        ":store",
        "//device:registry",
        "//harness:broken_backend",
    ],
)
