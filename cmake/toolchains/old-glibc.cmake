# The system's compiler, with the headers and libraries of glibc 2.17 in place of its own.
set(CMAKE_SYSTEM_NAME Linux)
set(CMAKE_C_COMPILER ${CMAKE_SYSTEM_PROCESSOR}-linux-gnu-gcc)
set(TORCHUP_TARGET linux-${CMAKE_SYSTEM_PROCESSOR})
include(${CMAKE_CURRENT_LIST_DIR}/libraries.cmake)
set(glibc ${TORCHUP_LIBRARIES}/glibc/${CMAKE_SYSTEM_PROCESSOR}-conda-linux-gnu/sysroot)
execute_process(COMMAND ${CMAKE_C_COMPILER} -print-file-name=include OUTPUT_VARIABLE builtin OUTPUT_STRIP_TRAILING_WHITESPACE)
set(CMAKE_C_FLAGS_INIT "--sysroot=${glibc} -nostdinc -isystem ${builtin} -isystem ${glibc}/usr/include -B${glibc}/usr/lib64")
set(CMAKE_EXE_LINKER_FLAGS_INIT "-L${glibc}/lib64 -L${glibc}/usr/lib64 -Wl,-rpath-link,${glibc}/lib64 -pthread")
