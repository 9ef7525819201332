#include <stdlib.h>
#include <string.h>
#include <zlib.h>

#include "fuzz/fuzz.h"

/* The checksum at the end is put right, or no changed byte would get past it. */
int LLVMFuzzerTestOneInput(const uint8_t *bytes, size_t size) {
    uint32_t sum;
    uint8_t *mended = size >= sizeof sum ? malloc(size) : NULL;
    if (mended) {
        sum = (uint32_t)crc32_z(0, bytes, size - sizeof sum);
        memcpy(mended, bytes, size);
        memcpy(mended + size - sizeof sum, &sum, sizeof sum);
    }
    fuzz_model(mended ? mended : bytes, size);
    free(mended);
    return 0;
}

size_t LLVMFuzzerMutate(uint8_t *bytes, size_t size, size_t max_size);
size_t LLVMFuzzerCustomMutator(uint8_t *bytes, size_t size, size_t max_size, unsigned seed);

static size_t draw(unsigned *seed, size_t count) { return (size_t)rand_r(seed) % count; }

static bool is_numeral(uint8_t c) { return (c >= '0' && c <= '9') || c == '.' || c == '-'; }

/* Replaces one number of the header, and corrects the header's length. */
static size_t change_number(uint8_t *bytes, size_t size, size_t max_size, uint64_t length,
                            unsigned *seed) {
    static const char *const numbers[] = {"0",  "1",   "2",     "3",     "7",      "-1",
                                          "64", "0.5", "10000", "1e300", "1e-300", "4294967296"};
    const char *number = numbers[draw(seed, sizeof numbers / sizeof *numbers)];
    size_t end = sizeof length + length, first = sizeof length + draw(seed, length);
    while (first < end && !(bytes[first] >= '0' && bytes[first] <= '9')) first++;
    while (first > sizeof length && is_numeral(bytes[first - 1])) first--;
    size_t past = first, added = strlen(number);
    while (past < end && is_numeral(bytes[past])) past++;
    /* Blanks keep the tensors aligned. */
    size_t room = past - first + (added > past - first ? (added - (past - first) + 7) / 8 * 8 : 0);
    size_t grown = room - (past - first);
    if (size + grown > max_size) return size;
    memmove(bytes + past + grown, bytes + past, size - past);
    for (size_t i = 0; i < room; i++) bytes[first + i] = i < added ? (uint8_t)number[i] : ' ';
    length += grown;
    memcpy(bytes, &length, sizeof length);
    return size + grown;
}

/* Most blind changes only break the header's JSON. */
size_t LLVMFuzzerCustomMutator(uint8_t *bytes, size_t size, size_t max_size, unsigned seed) {
    static const uint32_t words[] = {0,          1,          2,          3,          9,
                                     1000,       UINT32_MAX, 0x3f800000, 0xbf800000, 0x4f800000,
                                     0x7f7fffff, 0x7f800000, 0x7fc00000, 0x80000000};
    uint64_t length = 0;
    if (size > 2 * sizeof length) memcpy(&length, bytes, sizeof length);
    size_t way = length && length < size - 2 * sizeof length ? draw(&seed, 4) : 0;
    if (way == 0) return LLVMFuzzerMutate(bytes, size, max_size);
    if (way == 1) return change_number(bytes, size, max_size, length, &seed);
    size_t first = sizeof length + length, n_words = (size - first) / sizeof *words;
    memcpy(bytes + first + draw(&seed, n_words) * sizeof *words,
           &words[draw(&seed, sizeof words / sizeof *words)], sizeof *words);
    return size;
}
