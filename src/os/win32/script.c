// A script's .exe is launcher/launcher.c, then "#!PYTHON\n", then a zip that holds the script.
// Python runs such a file as it would the zip alone.
#include "os/layout.h"

#include "base/buffer.h"
#include "base/embedded.h"
#include "os/path.h"
#include "os/system.h"
#include "os/win32/wide.h"

enum { ZIP_VERSION = 20, FIRST_OF_1980 = 0x21 };

static const char MEMBER[] = "__main__.py";

Bytes os_script_with_python(Arena *arena, const char *python, const char *script) {
    return text_bytes(text_format(arena, "#!%s\r\n%s", os_native_path(arena, python), script));
}

static uint32_t crc_of(const char *text) {
    uint32_t crc = UINT32_MAX;
    for (; *text; text++) {
        crc ^= (uint8_t)*text;
        for (int bit = 0; bit < 8; bit++)
            crc = crc >> 1 ^ (crc & 1 ? 0xEDB88320 : 0);
    }
    return ~crc;
}

static void add_number(Buffer *zip, uint64_t number, size_t width) {
    buffer_add_n(zip, &number, width);
}

// The fields that the local header and the directory entry have in common.
static void add_member_facts(Buffer *zip, const char *script) {
    add_number(zip, ZIP_VERSION, 8); // and no flags, no compression, midnight
    add_number(zip, FIRST_OF_1980, 2);
    add_number(zip, crc_of(script), 4);
    add_number(zip, strlen(script), 4);
    add_number(zip, strlen(script), 4);
    add_number(zip, strlen(MEMBER), 4); // and no extra field
}

static Bytes zip_of(Arena *arena, const char *script) {
    Buffer zip = {.arena = arena};
    buffer_add(&zip, "PK\3\4");
    add_member_facts(&zip, script);
    buffer_format(&zip, "%s%s", MEMBER, script);
    size_t directory = zip.size;
    buffer_add(&zip, "PK\1\2");
    add_number(&zip, ZIP_VERSION, 2);
    add_member_facts(&zip, script);
    add_number(&zip, 0, 6); // no comment, the first disk, no attributes,
    add_number(&zip, 0, 8); // at offset 0
    buffer_add(&zip, MEMBER);
    size_t end = zip.size;
    buffer_add(&zip, "PK\5\6");
    add_number(&zip, 0, 4);
    add_number(&zip, 1, 2);
    add_number(&zip, 1, 2);
    add_number(&zip, end - directory, 4);
    add_number(&zip, directory, 6); // and no comment
    return buffer_bytes(&zip);
}

Bytes os_script_launcher(Arena *arena, const char *python, const char *script, bool gui) {
    Bytes launcher = embedded_file("launcher.exe"), zip = zip_of(arena, script);
    Buffer program = {.arena = arena};
    buffer_add_n(&program, launcher.data, launcher.size);
    if (gui) {
        IMAGE_NT_HEADERS *headers =
            (IMAGE_NT_HEADERS *)(program.data + ((IMAGE_DOS_HEADER *)program.data)->e_lfanew);
        headers->OptionalHeader.Subsystem = IMAGE_SUBSYSTEM_WINDOWS_GUI;
        python = path_join(arena, path_parent(arena, python), "pythonw.exe");
    }
    buffer_format(&program, "\n#!%s\n", os_native_path(arena, python));
    buffer_add_n(&program, zip.data, zip.size);
    return buffer_bytes(&program);
}
