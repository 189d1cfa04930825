#include "capture/branch_list/list.h"

#include <zlib.h>

/* simpleperf pads an ID to 20 bytes. Real ones are whole words. */
static size_t unpadded_length(const char *build_id)
{
    static const char zero_word[] = "00000000";
    size_t length = strlen(build_id), word = strlen(zero_word);
    while (length >= word && memcmp(build_id + length - word, zero_word, word) == 0)
        length -= word;
    return length;
}

bool branch_list_add_binary(struct branch_list *list, struct listed_binary binary, uint32_t *index)
{
    binary.path = texts_keep(&list->texts, strdup(binary.path));
    binary.build_id =
        texts_keep(&list->texts, strndup(binary.build_id, unpadded_length(binary.build_id)));
    for (uint64_t key = (uintptr_t)binary.path ^ binary.text_address;
         binary.path && binary.build_id; key++) {
        uint64_t *number = map_get(&list->binary_numbers, key, (uintptr_t)binary.build_id);
        if (number && !*number && ARRAY_PUSH(list->binaries, binary))
            *number = list->binaries.count;
        if (!number || !*number)
            return false;
        *index = *number - 1;
        if (list->binaries.items[*index].path == binary.path &&
            list->binaries.items[*index].text_address == binary.text_address)
            return true;
    }
    return false;
}

bool branch_list_add_run(struct branch_list *list, struct atom_run run, const uint8_t *atoms)
{
    size_t size = atom_bytes(run.length);
    if (!size || !run.count)
        return true;
    if (!ARRAY_RESERVE(list->bytes, list->bytes.count + size))
        return false;
    run.atoms = list->bytes.count;
    uint8_t *copy = memcpy(list->bytes.items + run.atoms, atoms, size);
    copy[size - 1] &= UINT8_MAX >> (-run.length % 8);
    /* A run with the hash of another takes the next key. */
    for (uint64_t key = (uint64_t)run.binary << 32 | crc32_z(run.length, copy, size);; key++) {
        uint64_t *number = map_get(&list->run_numbers, run.address, key);
        if (!number)
            return false;
        if (!*number) {
            list->bytes.count += size;
            *number = ARRAY_PUSH(list->runs, run) ? list->runs.count : 0;
            return *number;
        }
        struct atom_run *same = &list->runs.items[*number - 1];
        if (same->binary == run.binary && same->length == run.length &&
            memcmp(list->bytes.items + same->atoms, copy, size) == 0) {
            if (__builtin_add_overflow(same->count, run.count, &same->count))
                same->count = UINT64_MAX;
            return true;
        }
    }
}

void branch_list_free(struct branch_list *list)
{
    free(list->binaries.items);
    free(list->runs.items);
    free(list->bytes.items);
    map_free(&list->binary_numbers);
    map_free(&list->run_numbers);
    texts_free(&list->texts);
}
