#!/bin/sh
# Builds torchup's libraries statically for one release target, into build/libraries/TARGET.
# Sources and OpenSSL come through this machine's own apt; glibc 2.17 through micromamba.
# Usage: libraries.sh windows|linux-x86_64|linux-aarch64
set -eu

target=$1
top=$(cd "$(dirname "$0")/.." && pwd)
work=$top/build/libraries
prefix=$work/$target
[ ! -e "$prefix/done" ] || exit 0
mkdir -p "$prefix/lib" "$prefix/include" "$prefix/licenses" "$work/sources"

quietly() {
    "$@" >"$work/$target.log" 2>&1 || { tail -n 30 "$work/$target.log" >&2 && exit 1; }
}

# A private apt that also knows source and Arm packages, and leaves the system's as it is.
private_apt() {
    apt-get -o Dir::Etc::sourceparts="$work/apt/sources" -o Dir::Etc::sourcelist=/dev/null \
        -o Dir::State::lists="$work/apt/lists" -o Dir::Cache="$work/apt/cache" \
        -o APT::Architectures=amd64,arm64 -o APT::Sandbox::User="$(id -un)" "$@"
}

prepare_apt() {
    [ ! -e "$work/apt/done" ] || return 0
    mkdir -p "$work/apt/sources" "$work/apt/lists/partial" "$work/apt/cache"
    # shellcheck disable=SC2016
    apt-get indextargets --no-release-info --format '$(REPO_URI) $(RELEASE) $(COMPONENT)' 'Identifier: Packages' |
        grep -E " $(. /etc/os-release && echo "$VERSION_CODENAME")(-[a-z]+)? (main|universe)$" | sort -u |
        sed 's/.*/deb &\ndeb-src &/' >"$work/apt/sources/system.list"
    quietly private_apt update
    touch "$work/apt/done"
}

# Unpacks a source package into sources/NAME. An update's source may be withdrawn before the
# index says so; then the version before it is taken.
fetch_source() {
    [ ! -d "$work/sources/$1" ] || return 0
    prepare_apt
    cd "$work/sources"
    for version in $(apt-cache -o Dir::Etc::sourceparts="$work/apt/sources" -o Dir::Etc::sourcelist=/dev/null \
        -o Dir::State::lists="$work/apt/lists" -o Dir::Cache="$work/apt/cache" showsrc --only-source "$1" |
        sed -n 's/^Version: //p' | sort -ruV); do
        if private_apt source --download-only --only-source "$1=$version" >"$work/$target.log" 2>&1; then
            quietly dpkg-source --no-check -x "$1_${version#*:}.dsc" "$1"
            return 0
        fi
    done
    echo "Cannot get the source of $1; see $work/$target.log" >&2
    exit 1
}

# Takes static libraries and headers from a binary package of the target's architecture.
fetch_binary() {
    prepare_apt
    rm -rf "$prefix/deb" && mkdir "$prefix/deb" && cd "$prefix/deb"
    quietly private_apt download "$1:$debian_arch"
    dpkg -x ./*.deb .
    cp usr/lib/*-linux-gnu/*.a "$prefix/lib/"
    cp -r usr/include/* "$prefix/include/"
    cp -r usr/include/*-linux-gnu/* "$prefix/include/" 2>/dev/null || true
    cp usr/share/doc/"$1"/copyright "$prefix/licenses/$2.txt" 2>/dev/null ||
        cp "/usr/share/doc/$1/copyright" "$prefix/licenses/$2.txt"
    cd "$work" && rm -rf "$prefix/deb"
}

# Usage: build_with_cmake NAME LICENSE_FILE CMAKE_TARGET OPTIONS...
build_with_cmake() {
    name=$1 license=$2 goal=$3
    shift 3
    fetch_source "$name"
    quietly cmake -S "$work/sources/$name" -B "$prefix/$name" -DCMAKE_BUILD_TYPE=MinSizeRel \
        -DCMAKE_TOOLCHAIN_FILE="$top/cmake/toolchains/$target.cmake" -DBUILD_SHARED_LIBS=OFF "$@"
    quietly cmake --build "$prefix/$name" --target "$goal" -j "$(nproc)"
    find "$prefix/$name" -name 'lib*.a' -exec cp {} "$prefix/lib/" \;
    [ "$license" = - ] || cp "$work/sources/$name/$license" "$prefix/licenses/$name.txt"
}

build_curl() {
    build_with_cmake curl COPYING libcurl -DHTTP_ONLY=ON -DBUILD_CURL_EXE=OFF -DBUILD_TESTING=OFF \
        -DENABLE_MANUAL=OFF -DCURL_USE_LIBSSH2=OFF -DCURL_USE_LIBPSL=OFF -DCURL_ZLIB=OFF -DCURL_BROTLI=OFF \
        -DCURL_ZSTD=OFF -DUSE_NGHTTP2=OFF -DUSE_LIBIDN2=OFF -DCURL_CA_BUNDLE=none -DCURL_CA_PATH=none \
        -DPICKY_COMPILER=OFF "$@"
    cp -r "$work/sources/curl/include/curl" "$prefix/include/"
}

build_jansson() {
    build_with_cmake jansson LICENSE jansson -DJANSSON_BUILD_DOCS=OFF -DJANSSON_EXAMPLES=OFF -DJANSSON_WITHOUT_TESTS=ON
    cp "$prefix"/jansson/include/jansson*.h "$prefix/include/"
}

build_isal() {
    fetch_source libisal
    rm -rf "$prefix/isal" && cp -r "$work/sources/libisal" "$prefix/isal"
    quietly make -C "$prefix/isal" -j "$(nproc)" -f Makefile.unx host_cpu=x86_64 AS=nasm units="igzip crc" "$@" lib
    cp "$prefix/isal/bin/isa-l.a" "$prefix/lib/libisal.a"
    mkdir -p "$prefix/include/isa-l" && cp "$prefix"/isal/include/*.h "$prefix/include/isa-l/"
    cp "$prefix/isal/LICENSE" "$prefix/licenses/isa-l.txt"
}

prepare_linux() {
    [ -d "$prefix/glibc" ] || quietly micromamba create -y -p "$prefix/glibc" -c conda-forge "sysroot_$1=2.17"
    fetch_binary libssl-dev openssl
    fetch_binary libjansson-dev jansson
    fetch_binary zlib1g-dev zlib
    build_curl -DCURL_USE_OPENSSL=ON -DOPENSSL_USE_STATIC_LIBS=ON -DCURL_ZLIB=ON
}

case $target in
windows)
    build_curl -DCURL_USE_SCHANNEL=ON -DENABLE_UNICODE=ON -DCURL_TARGET_WINDOWS_VERSION=0x0601
    build_jansson
    build_isal arch=mingw CC=x86_64-w64-mingw32-gcc AR=x86_64-w64-mingw32-ar
    build_with_cmake cmocka - cmocka-static -DWITH_STATIC_LIB=ON -DWITH_EXAMPLES=OFF
    cp "$work/sources/cmocka/include/cmocka.h" "$prefix/include/"
    cp /usr/share/doc/mingw-w64-common/copyright "$prefix/licenses/mingw-w64.txt"
    ;;
linux-x86_64)
    debian_arch=amd64
    prepare_linux linux-64
    build_isal
    ;;
linux-aarch64)
    debian_arch=arm64
    prepare_linux linux-aarch64
    ;;
esac
touch "$prefix/done"
