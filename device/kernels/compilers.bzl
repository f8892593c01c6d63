"""Finds NVRTC and hiprtc for the tests. A path is empty where the library is missing."""

def _environment(ctx, name):
    tools = ctx.path(Label("//:WORKSPACE")).dirname.get_child("tools")
    file = tools.get_child("environments", name + ".yml")
    found = ctx.execute([tools.get_child("environment"), "--if-present", file])
    return [found.stdout.strip() + "/lib"] if found.return_code == 0 else []

def _first(ctx, folders, names):
    paths = [folder + "/" + name for folder in folders for name in names]
    return ([path for path in paths if ctx.path(path).exists] + [""])[0]

def _gpu_compilers(ctx):
    cuda = [ctx.getenv("CUDA_HOME", "/usr/local/cuda") + "/lib64"] + _environment(ctx, "nvrtc") + _environment(ctx, "cudnn")
    rocm = [ctx.getenv("ROCM_PATH", "/opt/rocm") + "/lib"] + _environment(ctx, "rocm")
    ctx.file("BUILD", "")
    ctx.file("found.bzl", "NVRTC = {}\nHIPRTC = {}\n".format(
        repr(_first(ctx, cuda, ["libnvrtc.so.13", "libnvrtc.so.12"])),
        repr(_first(ctx, rocm, ["libhiprtc.so"])),
    ))

gpu_compilers = repository_rule(
    implementation = _gpu_compilers,
    environ = ["CONVCHECK_CACHE"],
    # Look again at each start, so that a library installed later is found.
    local = True,
)
