/* Drives the Ring-LWE coprocessor over its APB port. It has no state of its own, and no heap.
 * The bytes are those of the rlwe schemes in software; a buffer needs no alignment. */
#ifndef RLWE_DRIVER_H
#define RLWE_DRIVER_H

#include <stdbool.h>
#include <stddef.h>
#include <stdint.h>

/* The platform supplies these. On a SoC each is one volatile 16-bit access at `offset` bytes from
 * `bus`, the port's base address. */
uint16_t rlwe_bus_read(void *bus, unsigned offset);
void rlwe_bus_write(void *bus, unsigned offset, uint16_t value);

typedef enum {
    RLWE_OK,
    RLWE_REJECTED, /* a malformed key or ciphertext, or one that CCA refuses; the output is zeros */
    RLWE_NO_KEY,   /* the key was not loaded, or a reset dropped it meanwhile; use no output */
    RLWE_STUCK,    /* it stayed busy for longer than any operation takes */
} rlwe_status;

/* In bytes. */
typedef struct {
    size_t public_key, secret_key, ciphertext, message, coins;
} rlwe_sizes;

/* As the coprocessor was built. */
rlwe_sizes rlwe_get_sizes(void *bus);

/* With CCA, a secret key ends in its public key, and loads that too; loading another public key
 * drops the secret one. A reset drops both. */
rlwe_status rlwe_load_public_key(void *bus, const uint8_t *public_key);
rlwe_status rlwe_load_secret_key(void *bus, const uint8_t *secret_key);

/* The coins must be fresh and secret. An output may overlap any input. */
rlwe_status rlwe_encrypt(void *bus, uint8_t *ciphertext, const uint8_t *message,
                         const uint8_t *coins);
rlwe_status rlwe_decrypt(void *bus, uint8_t *message, const uint8_t *ciphertext);

#endif
