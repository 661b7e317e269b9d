// SHA-256, from the system's cryptography library.
#pragma once

#include "base/text.h"

enum { SHA256_SIZE = 32 };

typedef struct {
    void *state;
} Sha256;

typedef struct {
    uint8_t bytes[SHA256_SIZE];
} Digest;

Sha256 sha256_begin(void);
void sha256_add(Sha256 *hash, Bytes bytes);
// Also frees the state.
Digest sha256_end(Sha256 *hash);
