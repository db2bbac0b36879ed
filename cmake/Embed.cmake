# embed_files(TARGET SYMBOL BASE FILE...) compiles the files into the target, as an array of
# EmbeddedFile (base/embedded.h) whose paths start at BASE.
function(embed_files target symbol base)
  set(code "#include \"base/embedded.h\"\n")
  set(rows "")
  set(number 0)
  foreach(file IN LISTS ARGN)
    math(EXPR number "${number} + 1")
    set(name ${symbol}_${number})
    cmake_path(RELATIVE_PATH file BASE_DIRECTORY ${base} OUTPUT_VARIABLE path)
    string(APPEND code
           "__asm__(\".pushsection .rodata\\n${name}: .incbin \\\"${file}\\\"\\n"
           "${name}_end: .byte 0\\n.popsection\");\n"
           "extern const char ${name}[], ${name}_end[];\n")
    string(APPEND rows "    {\"${path}\", ${name}, ${name}_end},\n")
  endforeach()
  set(source ${CMAKE_BINARY_DIR}/embedded/${symbol}.c)
  file(GENERATE OUTPUT ${source} CONTENT "${code}const EmbeddedFile ${symbol}[] = {\n${rows}    {0},\n};\n")
  set_source_files_properties(${source} PROPERTIES OBJECT_DEPENDS "${ARGN}")
  target_sources(${target} PRIVATE ${source})
endfunction()
