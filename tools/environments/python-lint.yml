# The linters of the Python source. tools/lint installs them when it meets such a file.
channels:
  - conda-forge
  - nodefaults
dependencies:
  - python=3.13
  - mypy=1.20.0
  - ruff=0.16.9
