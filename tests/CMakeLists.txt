find_library(CMOCKA_LIBRARY NAMES cmocka cmocka-static REQUIRED)
file(GLOB unit_sources CONFIGURE_DEPENDS unit/*.c)
add_executable(unit ${unit_sources})
target_link_libraries(unit PRIVATE core ${CMOCKA_LIBRARY})

add_executable(oracle tools/oracle.c)
target_link_libraries(oracle PRIVATE core)

# Stand-ins for NVIDIA's driver.
add_library(nvml SHARED tools/nvml.c)
add_executable(nvidia-smi tools/smi.c)
target_compile_options(nvml PRIVATE -Wno-missing-prototypes)
if(WIN32)
  set_target_properties(nvml PROPERTIES PREFIX "")
else()
  set_target_properties(nvml PROPERTIES OUTPUT_NAME nvidia-ml SUFFIX .so.1)
endif()
