# The database server of the tests. Its GDAL differs from ours, so it gets an environment of its own.
channels:
  - conda-forge
  - nodefaults
dependencies:
  - postgis=3.6
