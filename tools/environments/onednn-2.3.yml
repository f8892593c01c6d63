# An older oneDNN for the tests of versions side by side. tools/install-onednn 2.3 gives the same.
channels:
  - conda-forge
  - nodefaults
dependencies:
  - onednn ==2.3 omp*
