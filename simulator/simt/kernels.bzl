"""Compiles CUDA or HIP source for the SIMT simulator."""

load("//tools/build_defs:cc.bzl", "cc_library")

# A user's file is compiled with these too, at run time.
SIMT_FLAGS = [
    # A call before every load and store; see hooks.cc. It excludes the other sanitizers.
    "-fno-sanitize=all",
    "-fsanitize=thread",
    "--param=tsan-instrument-func-entry-exit=0",
    # Accesses stay as written: none is split, and none is hoisted past its condition.
    "-O1",
    "-fno-tree-sra",
    "-fno-tree-loop-im",
    # As on a device, types may alias and integers wrap.
    "-fno-strict-aliasing",
    "-fwrapv",
    # A large local array must not step over the guard page of its stack.
    "-fstack-clash-protection",
    "-fno-stack-protector",
    "-fno-exceptions",
    "-fno-threadsafe-statics",
    "-g0",
    "-U_FORTIFY_SOURCE",
    "-Wno-unknown-pragmas",
    # GCC does not know that CUDA's indices are small.
    "-Wno-sign-compare",
]

def simt_library(name, srcs, includes = [], **kwargs):
    """A library of kernels that simt::Run can launch.

    Args:
      name: the library.
      srcs: the source files to compile. They hand kernels to the host with SIMT_KERNEL.
      includes: the source files that those include, by base name.
      **kwargs: passed on to cc_library.
    """
    translated = {}
    for file in srcs + includes:
        translated[file] = "{}_simt/{}{}".format(name, file.split("/")[-1], ".cc" if file in srcs else "")
        native.genrule(
            name = "{}_{}".format(name, file.replace("/", "_")),
            srcs = [file],
            outs = [translated[file]],
            cmd = "$(location {}) < $< > $@".format(Label("//simulator/simt:translate_main")),
            tools = [Label("//simulator/simt:translate_main")],
        )
    cc_library(
        name = name,
        srcs = [translated[file] for file in srcs],
        textual_hdrs = [translated[file] for file in includes],
        copts = ["-include", "simulator/simt/prelude.h"] + SIMT_FLAGS,
        deps = [Label("//simulator/simt")],
        **kwargs
    )
