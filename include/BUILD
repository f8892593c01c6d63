load("@rules_cc//cc:defs.bzl", "cc_library")

# The headers that users compile against. Other workspaces load this file too, so it depends on
# nothing else in the project.
package(default_visibility = ["//visibility:public"])

exports_files(glob(["convcheck/*.h"]))

cc_library(
    name = "plugin",
    hdrs = ["convcheck/plugin.h"],
    includes = ["."],
)

cc_library(
    name = "rule",
    hdrs = ["convcheck/rule.h"],
    includes = ["."],
)

# Its user brings GoogleTest.
cc_library(
    name = "gtest",
    hdrs = ["convcheck/gtest.h"],
    includes = ["."],
)
