# An older oneDNN for the tests of versions side by side. tools/install-onednn 3.12.1 gives the same.
channels:
  - conda-forge
  - nodefaults
dependencies:
  - onednn ==3.12.1 omp*
