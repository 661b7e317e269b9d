#!/bin/sh
# Runs clang-tidy on every C file. Usage: tidy.sh JOBS
set -eu
flags='-std=gnu11 -Isrc -D_GNU_SOURCE -DTORCHUP_VERSION=\"0\"'
find src tests -name '*.c' ! -path '*/win32/*' | xargs -P "$1" -I{} sh -c "clang-tidy --quiet {} -- $flags 2>/dev/null"
windows="--target=x86_64-w64-mingw32 -D_WIN32_WINNT=0x0601"
find src -name '*.c' -path '*/win32/*' | xargs -P "$1" -I{} sh -c "clang-tidy --quiet {} -- $flags $windows 2>/dev/null"
