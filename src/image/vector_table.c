/* Each vendor has its own name for the table's section and symbol, so the table is known by its
 * contents: a stack pointer, and then the Thumb addresses of functions. */
#include "image/vector_table.h"

#include <gelf.h>

#include "base/compiler.h"
#include "image/functions.h"

enum {
    TABLE_ALIGNMENT = 128, /* the least that VTOR allows */
    RESET = 1,
    NMI = 2,
    HARD_FAULT = 3,
    FIRST_INTERRUPT = 16,
    MAX_VECTORS = 512,
};

/* The bytes that a segment loads, from some address on. */
struct words {
    const uint8_t *bytes;
    uint64_t address, count;
};

static uint32_t word_at(struct words words, size_t index)
{
    return load(words.bytes + 4 * index, 4);
}

static bool is_thumb_code(const cw_module *module, uint32_t word)
{
    return word & 1 && module_extent(module, word - 1);
}

static const cw_function *function_starting(const cw_module *module, uint64_t address)
{
    const cw_function *function = functions_seek(module, address);
    return function && function->start == address ? function : NULL;
}

static bool is_table(const cw_module *module, struct words words)
{
    return words.count >= FIRST_INTERRUPT && word_at(words, 0) % 4 == 0 &&
           is_thumb_code(module, word_at(words, RESET)) &&
           is_thumb_code(module, word_at(words, HARD_FAULT)) &&
           (!word_at(words, NMI) || is_thumb_code(module, word_at(words, NMI))) &&
           function_starting(module, word_at(words, RESET) - 1);
}

/* The reserved words among the first 16 may hold anything, such as a checksum. */
static size_t table_length(const cw_module *module, struct words words)
{
    size_t length = FIRST_INTERRUPT;
    while (length < MIN(words.count, MAX_VECTORS) &&
           !function_starting(module, words.address + 4 * length) &&
           (!word_at(words, length) || is_thumb_code(module, word_at(words, length))))
        length++;
    return length;
}

static bool add_table(const cw_module *module, struct words words, vector_list *vectors)
{
    words.count = table_length(module, words);
    for (size_t number = NMI; number < words.count; number++) {
        uint32_t word = word_at(words, number);
        if (!is_thumb_code(module, word))
            continue;
        size_t uses = 0;
        for (size_t other = RESET; other < words.count; other++)
            uses += word_at(words, other) == word;
        const cw_function *function = uses == 1 ? function_starting(module, word - 1) : NULL;
        const char *name = function ? cw_function_name(module, function) : NULL;
        if (!ARRAY_PUSH(*vectors, (struct vector){module, word - 1, number, name}))
            return false;
    }
    return true;
}

static bool read_segment(const cw_module *module, int index, GElf_Phdr *segment)
{
    pthread_mutex_lock(&module->cache->lock);
    bool exists =
        gelf_getclass(module->elf) == ELFCLASS32 && gelf_getphdr(module->elf, index, segment);
    pthread_mutex_unlock(&module->cache->lock);
    return exists;
}

bool vector_table_read(const cw_module *module, vector_list *vectors)
{
    GElf_Phdr segment;
    for (int i = 0; module->elf && read_segment(module, i, &segment); i++) {
        if (segment.p_type != PT_LOAD || segment.p_offset > module->size)
            continue;
        uint64_t size = MIN(segment.p_filesz, module->size - segment.p_offset);
        for (uint64_t at = -segment.p_vaddr % TABLE_ALIGNMENT; at < size; at += TABLE_ALIGNMENT) {
            struct words words = {module->bytes + segment.p_offset + at, segment.p_vaddr + at,
                                  (size - at) / 4};
            if (is_table(module, words))
                return add_table(module, words, vectors);
        }
    }
    return true;
}
