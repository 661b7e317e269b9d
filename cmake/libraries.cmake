# Finds the libraries, and picks the source files that go with them.
find_package(Threads REQUIRED)
find_path(CURL_INCLUDE curl/curl.h REQUIRED)
find_path(JANSSON_INCLUDE jansson.h REQUIRED)
find_library(JANSSON_LIBRARY jansson REQUIRED)
find_library(ISAL_LIBRARY isal)
find_path(ISAL_INCLUDE isa-l/igzip_lib.h)
# Only SHA-256 is taken from it. Linked statically, that saves loading the whole library at each start.
find_library(CRYPTO_LIBRARY NAMES libcrypto.a crypto REQUIRED)
find_path(CRYPTO_INCLUDE openssl/sha.h REQUIRED)

target_include_directories(core SYSTEM PUBLIC ${CURL_INCLUDE} ${JANSSON_INCLUDE} ${CRYPTO_INCLUDE})
target_link_libraries(core PUBLIC ${JANSSON_LIBRARY} ${CRYPTO_LIBRARY} Threads::Threads ${CMAKE_DL_LIBS})
target_sources(core PRIVATE src/net/curl_shared.c)

if(ISAL_LIBRARY AND ISAL_INCLUDE)
  target_sources(core PRIVATE src/formats/inflate_isal.c)
  target_include_directories(core SYSTEM PUBLIC ${ISAL_INCLUDE})
  target_link_libraries(core PUBLIC ${ISAL_LIBRARY})
else()
  find_package(ZLIB REQUIRED)
  target_sources(core PRIVATE src/formats/inflate_zlib.c)
  target_link_libraries(core PUBLIC ZLIB::ZLIB)
endif()
