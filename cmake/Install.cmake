# Two components: the program, which goes into a conda environment and finds its libraries there,
# and the extras, which are the man page and the completions.

set(extras ${CMAKE_BINARY_DIR}/extras)
add_custom_command(
  OUTPUT ${extras}/ducksoup.1
  COMMAND ${CMAKE_COMMAND} -E make_directory ${extras}
  COMMAND ducksoup completions bash > ${extras}/ducksoup
  COMMAND ducksoup completions zsh > ${extras}/_ducksoup
  COMMAND ducksoup completions fish > ${extras}/ducksoup.fish
  COMMAND ducksoup help --man > ${extras}/ducksoup.1
  DEPENDS ducksoup)
add_custom_target(extras DEPENDS ${extras}/ducksoup.1)

install(TARGETS ducksoup DESTINATION bin COMPONENT program)
# The compiler adds the build's own environment to the path, which may be gone by then.
install(CODE [[file(RPATH_SET FILE "$ENV{DESTDIR}${CMAKE_INSTALL_PREFIX}/bin/ducksoup"
                    NEW_RPATH "$ORIGIN/../lib")]] COMPONENT program)
install(FILES ${extras}/ducksoup.1 DESTINATION share/man/man1 COMPONENT extras)
install(FILES ${extras}/ducksoup DESTINATION share/bash-completion/completions COMPONENT extras)
install(FILES ${extras}/_ducksoup DESTINATION share/zsh/site-functions COMPONENT extras)
install(FILES ${extras}/ducksoup.fish DESTINATION share/fish/vendor_completions.d COMPONENT extras)
