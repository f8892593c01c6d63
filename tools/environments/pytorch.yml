# PyTorch for the CPU, which runs the scripts of `export --to pytorch` and the pytorch backend.
channels:
  - conda-forge
  - nodefaults
dependencies:
  - python=3.13
  - numpy=2.4
  - pytorch-cpu=2.14.1
