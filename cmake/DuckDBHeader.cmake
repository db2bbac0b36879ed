# Sets DUCKDB_INCLUDE_DIR. conda-forge's libduckdb has no header, so where none is installed it is
# taken from DuckDB's own npm package. The C API of 1.4 is a subset of that of 1.5.
find_path(DUCKDB_INCLUDE_DIR duckdb.h)
if(DUCKDB_INCLUDE_DIR)
  return()
endif()

set(folder ${CMAKE_BINARY_DIR}/duckdb)
set(member package/src/duckdb/src/include/duckdb.h)
if(NOT EXISTS ${folder}/${member})
  find_program(NPM npm REQUIRED)
  file(MAKE_DIRECTORY ${folder})
  execute_process(COMMAND ${NPM} pack --silent duckdb@1.4.4
                  WORKING_DIRECTORY ${folder} OUTPUT_QUIET COMMAND_ERROR_IS_FATAL ANY)
  file(ARCHIVE_EXTRACT INPUT ${folder}/duckdb-1.4.4.tgz DESTINATION ${folder} PATTERNS ${member})
  file(REMOVE ${folder}/duckdb-1.4.4.tgz)
endif()

file(SHA256 ${folder}/${member} checksum)
if(NOT checksum STREQUAL "cbe6a827284375c5a646b8f27dbd3a00808ce8738b5bbb49c190cb1e08540281")
  message(FATAL_ERROR "${folder}/${member} has the wrong checksum: delete it and try again")
endif()
cmake_path(GET member PARENT_PATH parent)
set(DUCKDB_INCLUDE_DIR ${folder}/${parent})
