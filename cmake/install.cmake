# The program, and the man page and completions that it writes from its own command table.
install(TARGETS torchup RUNTIME DESTINATION bin)
if(CMAKE_CROSSCOMPILING)
  return() # It cannot run here; a release takes these files from the native build.
endif()

function(install_written kind folder name)
  set(file ${PROJECT_BINARY_DIR}/share/${folder}/${name})
  add_custom_command(TARGET torchup POST_BUILD
    COMMAND ${CMAKE_COMMAND} -E make_directory ${PROJECT_BINARY_DIR}/share/${folder}
    COMMAND torchup completions ${kind} > ${file})
  install(FILES ${file} DESTINATION share/${folder})
endfunction()

install_written(man man/man1 torchup.1)
install_written(bash bash-completion/completions torchup)
install_written(zsh zsh/site-functions _torchup)
install_written(fish fish/vendor_completions.d torchup.fish)
install_written(powershell torchup torchup.ps1)
