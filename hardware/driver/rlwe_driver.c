#include "rlwe_driver.h"

enum { STATUS = 0x0, COMMAND = 0x2, DATA = 0x4, PARAMETERS = 0x6 };
enum { LOAD_PUBLIC_KEY, LOAD_SECRET_KEY, ENCRYPT, DECRYPT };
enum { STATE = 3, BUSY = 2, FAILED = 1 << 2, HAS_PUBLIC_KEY = 1 << 3, HAS_SECRET_KEY = 1 << 4 };

/* A poll takes two of its cycles or more, and no operation takes 2^18. */
#define MOST_POLLS (UINT32_C(1) << 17)

rlwe_sizes rlwe_get_sizes(void *bus)
{
    const uint16_t parameters = rlwe_bus_read(bus, PARAMETERS);
    const size_t n = (size_t)1 << (parameters >> 8 & 15);
    const bool cca = parameters >> 12 & 1;
    return (rlwe_sizes){
        .public_key = 4 * n,
        .secret_key = cca ? 6 * n : 2 * n,
        .ciphertext = cca ? 4 * n + n / 4 : 4 * n,
        .message = n / 8,
        .coins = cca ? n / 8 : 20,
    };
}

static bool wait_until_free(void *bus)
{
    for (uint32_t polls = 0; polls < MOST_POLLS; polls++)
        if ((rlwe_bus_read(bus, STATUS) & STATE) != BUSY)
            return true;
    return false;
}

/* The port would answer a command that it cannot take with a bus error. */
static rlwe_status begin(void *bus, uint16_t command, uint16_t needed_key)
{
    if (!wait_until_free(bus))
        return RLWE_STUCK;
    if ((rlwe_bus_read(bus, STATUS) & needed_key) != needed_key)
        return RLWE_NO_KEY;
    rlwe_bus_write(bus, COMMAND, command);
    return RLWE_OK;
}

static void send(void *bus, const uint8_t *bytes, size_t size)
{
    for (size_t at = 0; at < size; at += 2)
        rlwe_bus_write(bus, DATA, (uint16_t)(bytes[at] | bytes[at + 1] << 8));
}

/* A reset at any time since `begin` shows as a lost key. */
static rlwe_status finish(void *bus, uint16_t needed_key, uint8_t *output, size_t size)
{
    if (!wait_until_free(bus))
        return RLWE_STUCK;
    for (size_t at = 0; at < size; at += 2) {
        const uint16_t word = rlwe_bus_read(bus, DATA);
        output[at] = (uint8_t)word;
        output[at + 1] = (uint8_t)(word >> 8);
    }
    const uint16_t status = rlwe_bus_read(bus, STATUS);
    if ((status & needed_key) != needed_key)
        return RLWE_NO_KEY;
    return status & FAILED ? RLWE_REJECTED : RLWE_OK;
}

static rlwe_status load(void *bus, uint16_t command, const uint8_t *key, size_t size)
{
    const rlwe_status status = begin(bus, command, 0);
    if (status != RLWE_OK)
        return status;
    send(bus, key, size);
    return finish(bus, command == LOAD_PUBLIC_KEY ? HAS_PUBLIC_KEY : HAS_SECRET_KEY, NULL, 0);
}

rlwe_status rlwe_load_public_key(void *bus, const uint8_t *public_key)
{
    return load(bus, LOAD_PUBLIC_KEY, public_key, rlwe_get_sizes(bus).public_key);
}

rlwe_status rlwe_load_secret_key(void *bus, const uint8_t *secret_key)
{
    return load(bus, LOAD_SECRET_KEY, secret_key, rlwe_get_sizes(bus).secret_key);
}

rlwe_status rlwe_encrypt(void *bus, uint8_t *ciphertext, const uint8_t *message,
                         const uint8_t *coins)
{
    const rlwe_sizes sizes = rlwe_get_sizes(bus);
    const rlwe_status status = begin(bus, ENCRYPT, HAS_PUBLIC_KEY);
    if (status != RLWE_OK)
        return status;
    send(bus, coins, sizes.coins);
    send(bus, message, sizes.message);
    return finish(bus, HAS_PUBLIC_KEY, ciphertext, sizes.ciphertext);
}

rlwe_status rlwe_decrypt(void *bus, uint8_t *message, const uint8_t *ciphertext)
{
    const rlwe_sizes sizes = rlwe_get_sizes(bus);
    const rlwe_status status = begin(bus, DECRYPT, HAS_SECRET_KEY);
    if (status != RLWE_OK)
        return status;
    send(bus, ciphertext, sizes.ciphertext);
    return finish(bus, HAS_SECRET_KEY, message, sizes.message);
}
