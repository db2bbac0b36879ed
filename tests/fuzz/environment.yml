# What `make fuzz` needs besides the main environment.
name: ducksoup-fuzz
channels:
  - conda-forge
  - nodefaults
dependencies:
  - clang=22
  - compiler-rt=22
  - libstdcxx-devel_linux-64
