# Optional: what tools/package/ needs to build the archive and the conda package.
channels:
  - conda-forge
  - nodefaults
dependencies:
  - patchelf=0.19.2
  - rattler-build=0.63.0
