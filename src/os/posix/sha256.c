#include "os/sha256.h"

// The plain functions run the same assembly as EVP, and load no providers or settings.
#define OPENSSL_SUPPRESS_DEPRECATED
#include <openssl/sha.h>
#include <stdlib.h>

Sha256 sha256_begin(void) {
    SHA256_CTX *state = malloc(sizeof *state);
    if (!state)
        abort();
    SHA256_Init(state);
    return (Sha256){state};
}

void sha256_add(Sha256 *hash, Bytes bytes) { SHA256_Update(hash->state, bytes.data, bytes.size); }

Digest sha256_end(Sha256 *hash) {
    Digest digest;
    SHA256_Final(digest.bytes, hash->state);
    free(hash->state);
    return digest;
}
