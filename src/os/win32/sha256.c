#include "os/sha256.h"

#include "os/win32/wide.h"

#include <bcrypt.h>
#include <stdlib.h>

static BOOL WINAPI open_algorithm(INIT_ONCE *once, void *algorithm, void **unused) {
    (void)once, (void)unused;
    return BCryptOpenAlgorithmProvider(algorithm, BCRYPT_SHA256_ALGORITHM, NULL, 0) == 0;
}

Sha256 sha256_begin(void) {
    static INIT_ONCE once = INIT_ONCE_STATIC_INIT;
    static BCRYPT_ALG_HANDLE algorithm;
    Sha256 hash;
    if (!InitOnceExecuteOnce(&once, open_algorithm, &algorithm, NULL) ||
        BCryptCreateHash(algorithm, &hash.state, NULL, 0, NULL, 0, 0) != 0)
        abort();
    return hash;
}

void sha256_add(Sha256 *hash, Bytes bytes) {
    BCryptHashData(hash->state, (UCHAR *)bytes.data, (ULONG)bytes.size, 0);
}

Digest sha256_end(Sha256 *hash) {
    Digest digest;
    BCryptFinishHash(hash->state, digest.bytes, SHA256_SIZE, 0);
    BCryptDestroyHash(hash->state);
    return digest;
}
