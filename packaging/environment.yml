# What `make package` needs.
name: ducksoup-package
channels:
  - conda-forge
  - nodefaults
dependencies:
  - rattler-build
