#include "capture/branch_list/format.h"

#include <zstd.h>

#include "branch_list.pb-c.h"
#include "image/module.h"

#define MAGIC "simpleperf:EtmBranchList"
/* As a message's first field it follows that field's tag and its size. */
#define MAGIC_FIELD "\x0a\x18" MAGIC
#define ZSTD_MAGIC "\x28\xb5\x2f\xfd"

enum {
    MAGIC_SIZE = sizeof MAGIC - 1,
    HEADER_SIZE = MAGIC_SIZE + 4 + 1,
    MESSAGE_LIMIT = INT32_MAX, /* protobuf's own */
};

static bool may_start_with(const uint8_t *bytes, size_t size, const char *magic)
{
    return !size || memcmp(bytes, magic, MIN(size, strlen(magic))) == 0;
}

static bool starts_with(const uint8_t *bytes, size_t size, const char *magic)
{
    return size >= strlen(magic) && may_start_with(bytes, size, magic);
}

size_t branch_list_head_size(const uint8_t *bytes, size_t size)
{
    if (starts_with(bytes, size, ZSTD_MAGIC))
        return 2 * ZSTD_BLOCKSIZE_MAX;
    bool may_be = may_start_with(bytes, size, MAGIC) || may_start_with(bytes, size, MAGIC_FIELD) ||
                  may_start_with(bytes, size, ZSTD_MAGIC);
    return may_be ? MIN(size + 1, strlen(MAGIC_FIELD)) : 0;
}

struct unpacked {
    ARRAY(uint8_t) bytes;
};

/* Stops early, with success, once it has `wanted` bytes. */
static cw_status unpack(struct unpacked *unpacked, ZSTD_inBuffer input, size_t wanted)
{
    ZSTD_DStream *stream = ZSTD_createDStream();
    cw_status status = stream ? CW_OK : CW_ERROR_MEMORY;
    for (size_t left = 1;
         !status && (left || input.pos < input.size) && unpacked->bytes.count < wanted;) {
        if (!ARRAY_RESERVE(unpacked->bytes, unpacked->bytes.count + ZSTD_BLOCKSIZE_MAX)) {
            status = CW_ERROR_MEMORY;
            break;
        }
        ZSTD_outBuffer output = {unpacked->bytes.items, unpacked->bytes.capacity,
                                 unpacked->bytes.count};
        left = ZSTD_decompressStream(stream, &output, &input);
        bool is_cut = left && input.pos == input.size && output.pos == unpacked->bytes.count;
        status = ZSTD_isError(left) || is_cut ? CW_ERROR_FORMAT : CW_OK;
        unpacked->bytes.count = output.pos;
    }
    ZSTD_freeDStream(stream);
    return status;
}

bool branch_list_is_in(const uint8_t *bytes, size_t size)
{
    if (!starts_with(bytes, size, ZSTD_MAGIC))
        return starts_with(bytes, size, MAGIC) || starts_with(bytes, size, MAGIC_FIELD);
    struct unpacked head = {0};
    unpack(&head, (ZSTD_inBuffer){bytes, size, 0}, strlen(MAGIC_FIELD));
    bool is_in = starts_with(head.bytes.items, head.bytes.count, MAGIC_FIELD);
    free(head.bytes.items);
    return is_in;
}

static cw_status add_binary(struct branch_list *list, const Wire__Binary *binary)
{
    if (binary->kind > BINARY_KERNEL_MODULE ||
        binary->build_id[strspn(binary->build_id, "0123456789abcdef")])
        return CW_ERROR_FORMAT;
    struct listed_binary listed = {binary->path, binary->build_id, binary->kind,
                                   binary->kernel ? binary->kernel->text_address : 0};
    uint32_t index;
    if (!branch_list_add_binary(list, listed, &index))
        return CW_ERROR_MEMORY;
    for (size_t i = 0; i < binary->n_starts; i++) {
        const Wire__Start *start = binary->starts[i];
        for (size_t j = 0; j < start->n_runs; j++) {
            const Wire__Run *run = start->runs[j];
            if (atom_bytes(run->length) > run->atoms.len)
                return CW_ERROR_FORMAT;
            if (!branch_list_add_run(
                    list, (struct atom_run){start->address, run->count, 0, run->length, index},
                    run->atoms.data))
                return CW_ERROR_MEMORY;
        }
    }
    return CW_OK;
}

static cw_status add_message(struct branch_list *list, const uint8_t *bytes, size_t size,
                             bool is_compressed, const char **fault)
{
    struct unpacked unpacked = {0};
    cw_status status = CW_OK;
    if (is_compressed) {
        status = unpack(&unpacked, (ZSTD_inBuffer){bytes, size, 0}, MESSAGE_LIMIT);
        bytes = unpacked.bytes.items;
        size = unpacked.bytes.count;
    }
    Wire__List *message =
        !status && size < MESSAGE_LIMIT ? wire__list__unpack(NULL, size, bytes) : NULL;
    free(unpacked.bytes.items);
    if (!message)
        return status ?: CW_ERROR_FORMAT;
    if (message->lbr_samples.len) {
        *fault = "is a branch list of x86's LBR samples, not of CoreSight trace";
        status = CW_ERROR_FORMAT;
    }
    for (size_t i = 0; !status && i < message->n_binaries; i++)
        status = add_binary(list, message->binaries[i]);
    wire__list__free_unpacked(message, NULL);
    return status;
}

cw_status branch_list_parse(struct branch_list *list, const uint8_t *bytes, size_t size,
                            const char **fault)
{
    *fault = "is a branch list that is damaged or cut short; copy it again";
    if (!starts_with(bytes, size, MAGIC))
        return add_message(list, bytes, size, starts_with(bytes, size, ZSTD_MAGIC), fault);
    if (size < HEADER_SIZE)
        return CW_ERROR_FORMAT;
    if (load(bytes + MAGIC_SIZE, 4) != 1) {
        *fault = "is a branch list of a later version than 1, which is the only one known";
        return CW_ERROR_FORMAT;
    }
    cw_status status = CW_OK;
    for (size_t at = HEADER_SIZE, length; !status && at < size; at += 4 + length) {
        if (size - at < 4 || (length = load(bytes + at, 4)) > size - at - 4)
            return CW_ERROR_FORMAT;
        status = add_message(list, bytes + at + 4, length, bytes[HEADER_SIZE - 1], fault);
    }
    return status;
}

static int compare_runs(const void *left, const void *right, void *self)
{
    const struct atom_run *a = left, *b = right;
    const struct branch_list *list = self;
    const struct listed_binary *x = &list->binaries.items[a->binary],
                               *y = &list->binaries.items[b->binary];
    int order = x == y ? 0
                       : strcmp(x->path, y->path) ?: strcmp(x->build_id, y->build_id)
                             ?: COMPARE(x->text_address, y->text_address);
    return order ?: COMPARE(a->address, b->address) ?: COMPARE(a->length, b->length)
           ?: memcmp(list->bytes.items + a->atoms, list->bytes.items + b->atoms,
                     atom_bytes(a->length));
}

/* Room for as many of each part as there are runs, with the arrays of pointers that protobuf-c
 * wants. */
struct message_parts {
    struct binary_part {
        Wire__Binary binary;
        Wire__Kernel kernel;
        char build_id[RECORDED_BUILD_ID_DIGITS + 1];
    } * binaries;
    Wire__Start *starts;
    Wire__Run *runs;
    Wire__Binary **binary_list;
    Wire__Start **start_list;
    Wire__Run **run_list;
};

static Wire__Binary *make_binary(struct binary_part *part, const struct listed_binary *listed,
                                 Wire__Start **starts)
{
    /* protobuf-c only reads the string. */
    union {
        const char *constant;
        char *plain;
    } path = {listed->path};
    *part = (struct binary_part){WIRE__BINARY__INIT, WIRE__KERNEL__INIT, ""};
    if (*listed->build_id)
        memcpy(memset(part->build_id, '0', RECORDED_BUILD_ID_DIGITS), listed->build_id,
               strnlen(listed->build_id, RECORDED_BUILD_ID_DIGITS));
    part->kernel.text_address = listed->text_address;
    part->binary.path = path.plain;
    part->binary.build_id = part->build_id;
    part->binary.kind = listed->kind;
    part->binary.kernel = listed->kind == BINARY_KERNEL ? &part->kernel : NULL;
    part->binary.starts = starts;
    return &part->binary;
}

static void fill_message(Wire__List *message, const struct message_parts *parts,
                         const struct branch_list *list)
{
    Wire__Binary *binary = NULL;
    Wire__Start *start = NULL;
    for (size_t i = 0, starts = 0; i < list->runs.count; i++) {
        const struct atom_run *run = &list->runs.items[i];
        bool is_new = !i || run[-1].binary != run->binary;
        if (is_new)
            binary = message->binaries[message->n_binaries++] =
                make_binary(&parts->binaries[run->binary], &list->binaries.items[run->binary],
                            parts->start_list + starts);
        if (is_new || run[-1].address != run->address) {
            start = binary->starts[binary->n_starts++] = &parts->starts[starts++];
            wire__start__init(start);
            start->address = run->address;
            start->runs = parts->run_list + i;
        }
        Wire__Run *part = start->runs[start->n_runs++] = &parts->runs[i];
        wire__run__init(part);
        part->atoms =
            (ProtobufCBinaryData){atom_bytes(run->length), list->bytes.items + run->atoms};
        part->length = run->length;
        part->count = run->count;
    }
}

cw_status branch_list_pack(struct branch_list *list, uint8_t **bytes, size_t *size)
{
    size_t runs = list->runs.count + 1, binaries = list->binaries.count + 1;
    struct message_parts parts = {
        calloc(binaries, sizeof *parts.binaries), calloc(runs, sizeof *parts.starts),
        calloc(runs, sizeof *parts.runs),         calloc(binaries, sizeof(Wire__Binary *)),
        calloc(runs, sizeof(Wire__Start *)),      calloc(runs, sizeof(Wire__Run *)),
    };
    *bytes = NULL;
    *size = 0;
    if (parts.binaries && parts.starts && parts.runs && parts.binary_list && parts.start_list &&
        parts.run_list) {
        if (list->runs.count)
            qsort_r(list->runs.items, list->runs.count, sizeof *list->runs.items, compare_runs,
                    list);
        char magic[] = MAGIC;
        Wire__List message = WIRE__LIST__INIT;
        message.magic = magic;
        message.binaries = parts.binary_list;
        fill_message(&message, &parts, list);
        *size = wire__list__get_packed_size(&message);
        if (*size < MESSAGE_LIMIT && (*bytes = malloc(*size)))
            wire__list__pack(&message, *bytes);
    }
    free(parts.binaries);
    free(parts.starts);
    free(parts.runs);
    free(parts.binary_list);
    free(parts.start_list);
    free(parts.run_list);
    return *bytes ? CW_OK : *size < MESSAGE_LIMIT ? CW_ERROR_MEMORY : CW_ERROR_FORMAT;
}
