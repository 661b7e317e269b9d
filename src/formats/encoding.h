// Text as people save it, text that is safe to show, and digests as text.
#pragma once

#include "base/text.h"
#include "os/sha256.h"

// To UTF-8, from UTF-8 or UTF-16 with or without a BOM, or from a legacy encoding such as GBK.
char *text_decode(Arena *arena, Bytes bytes);
bool text_is_utf8(const char *text);
// Replaces broken UTF-8, and control characters other than line feed and tab, with "?".
char *text_printable(Arena *arena, const char *text);

Digest digest_of(Bytes bytes);
char *digest_hex(Arena *arena, Digest digest);
// "sha256=...", as RECORD files spell it.
char *digest_record_text(Arena *arena, Digest digest);
// The text in lower case if it is 64 hexadecimal digits, else NULL.
const char *digest_hex_checked(Arena *arena, const char *text);
