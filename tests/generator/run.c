/* Reads a run file (run_format.h), and checks it against the files that ran and against the
 * classification of each branch. */
#include "run.h"

#include "support.h"

#include <err.h>
#include <fcntl.h>
#include <inttypes.h>
#include <stdlib.h>
#include <string.h>
#include <sys/mman.h>
#include <sys/stat.h>
#include <unistd.h>

static void require(const struct run *run, bool condition)
{
    if (!condition)
        errx(1, "%s is not a complete run: make one with `cw-generate record`", run->path);
}

static const uint8_t *get_bytes(struct run *run, size_t size)
{
    require(run, size <= (size_t)(run->end - run->cursor));
    run->cursor += size;
    return run->cursor - size;
}

static uint64_t get_number(struct run *run)
{
    uint64_t value = 0;

    for (unsigned shift = 0;; shift += 7) {
        uint8_t byte = *get_bytes(run, 1);

        require(run, shift < 64);
        value |= (uint64_t)(byte & 0x7f) << shift;
        if (byte < 0x80)
            return value;
    }
}

static const char *get_string(struct run *run)
{
    size_t length = strnlen((const char *)run->cursor, (size_t)(run->end - run->cursor));

    return (const char *)get_bytes(run, length + 1);
}

const struct image *run_find_image(const struct run *run, uint64_t address)
{
    for (size_t i = 0; i < run->image_count; i++)
        if (address - run->images[i].address < run->images[i].size)
            return &run->images[i];
    return NULL;
}

/* Where an address that was recorded is now. */
static uint64_t after_aslr(const struct run *run, uint64_t address)
{
    for (size_t i = 0; run->aslr && i < run->image_count; i++)
        if (address + run->images[i].slide - run->images[i].address < run->images[i].size)
            return address + run->images[i].slide;
    return address;
}

/* Each file moves by some pages within a gigabyte of its own. */
static void apply_aslr(const struct run *run, struct image *image)
{
    uint64_t number = (uint64_t)(image - run->images) + 1;
    uint64_t pages = (run->aslr * 64 + number) * UINT64_C(0x9e3779b97f4a7c15) >> 48;

    if (!run->aslr || !run->aarch64 || !image->load_base)
        return;
    image->slide = (number << 30) + (pages << 12);
    image->address += image->slide;
    image->load_base += image->slide;
}

static void read_file(struct run *run)
{
    uint64_t address = get_number(run);
    uint64_t file_offset = get_number(run);
    const char *path = get_string(run);

    if (run_find_image(run, after_aslr(run, address)))
        return;
    run->images = make_room(run->images, run->image_count, sizeof *run->images);
    run->images[run->image_count++] = image_load(path, address, file_offset);
    apply_aslr(run, &run->images[run->image_count - 1]);
}

/* Steps over the instructions and the text of a definition, which tell the instruction set. */
static enum isa read_isa(struct run *run, uint64_t address, size_t count)
{
    const uint8_t *first = run->cursor + 1;
    bool could_be_a32 = address % 4 == 0;

    for (size_t i = 0; i < count; i++) {
        size_t size = get_number(run);

        require(run, size >= 2 && size <= 6);
        get_bytes(run, size);
        could_be_a32 &= size == 4;
    }

    const char *text = get_string(run);

    if (run->aarch64)
        return ISA_A64;
    could_be_a32 &= !run->is_m_profile;
    return could_be_a32 && reads_as_a32(run->classifier, address, first, text) ? ISA_A32 : ISA_T32;
}

/* `code` holds each instruction's size and bytes. */
static struct block *create_block(struct run *run, struct location at, size_t count,
                                  const uint8_t *code)
{
    struct block *block = allocate(1, sizeof *block + count * sizeof block->instructions[0]);

    block->start = at;
    block->code = code;
    block->count = (unsigned)count;
    /* QEMU translates a block just before it first runs, so `current` is what led here. */
    block->it_remaining = run->current->it_remaining;
    for (size_t i = 0; i < count; i++) {
        /* Near the end of a page QEMU looks ahead, and counts those bytes as the instruction's. */
        unsigned recorded_size = *code++;
        unsigned size = at.isa == ISA_T32 && code[1] < 0xe8 ? 2 : 4;
        const struct image *image = run_find_image(run, at.address);
        struct instruction *instruction = &block->instructions[i];

        require(run, size <= recorded_size);
        if (image ? at.address + size > image->address + image->size ||
                        memcmp(image->code + (at.address - image->address), code, size) != 0
                  : !run->is_system)
            errx(1, "%s: the code at 0x%" PRIx64 " has changed: record the run again", run->path,
                 at.address);
        *instruction = classify(run->classifier, at, code, size);
        require(run, instruction->flow == FLOW_ONWARD || i == count - 1);
        instruction->conditional |= block->it_remaining > 0;
        block->it_remaining =
            block->it_remaining ? block->it_remaining - 1 : instruction->it_length;
        at.address += size;
        code += recorded_size;
    }
    return block;
}

static void add_block(struct run *run, struct block *block)
{
    run->blocks = make_room(run->blocks, run->block_count, sizeof(struct block *));
    run->blocks[run->block_count++] = block;
}

static void read_definition(struct run *run)
{
    uint64_t address = after_aslr(run, get_number(run));
    size_t count = get_number(run);
    const uint8_t *code = run->cursor;
    struct location at = {address, read_isa(run, address, count)};

    require(run, count > 0);
    if (run->defined_count++ == run->block_count)
        add_block(run, create_block(run, at, count, code));
}

static void read_access(struct run *run, bool store)
{
    size_t index = get_number(run);
    struct access access = {.store = store};

    require(run, index < run->current->count);
    access.instruction = &run->current->instructions[index];
    if (!run->aarch64 && !access.instruction->loads && !access.instruction->stores)
        errx(1, "%s: the instruction at 0x%" PRIx64 " used memory, but is no known load or store",
             run->path, access.instruction->address);
    access.address = get_number(run);
    access.size = (unsigned)get_number(run);
    access.value = get_number(run);
    if (run->access_count == run->access_capacity)
        run->accesses = make_room(run->accesses, run->access_capacity++, sizeof access);
    run->accesses[run->access_count++] = access;
}

/* Reads up to the next record that enters a block. Returns false at the end of the run. */
static bool read_choices(struct run *run)
{
    for (;;) {
        unsigned record = *get_bytes(run, 1);

        if (record > RUN_SUCCESSORS + 1) {
            run->choices = record - RUN_SUCCESSORS;
            return true;
        }
        if (record == RUN_ENTER) {
            size_t number = get_number(run);

            require(run, number > 0 && number < run->block_count);
            run->current->successors[run->current->older] = run->blocks[number];
            run->choices = 2 | run->current->older;
            return true;
        }
        if (record == RUN_DEFINE) {
            read_definition(run);
        } else if (record == RUN_FILE) {
            read_file(run);
        } else if (record == RUN_LOAD || record == RUN_STORE) {
            read_access(run, record == RUN_STORE);
        } else if (record == RUN_CUT) {
            run->system.completed = get_number(run);
        } else if (record == RUN_EXCEPTION) {
            run->system.exception = (unsigned)get_number(run);
            run->system.return_address = get_number(run);
        } else if (record == RUN_CONTEXT) {
            run->system.writes_context = true;
            run->system.context = (uint32_t)get_number(run);
        } else if (record == RUN_REGISTER) {
            size_t index = get_number(run);

            require(run, index < RUN_REGISTER_COUNT);
            run->registers[index] = (uint32_t)get_number(run);
        } else if (record == RUN_WAKE) {
            run->wake_time = get_number(run);
        } else if (record == RUN_LINKED_FILE) {
            const char *path = get_string(run);

            if (run->block_count == 1)
                image_load_linked(path, &run->images, &run->image_count);
        } else if (record == RUN_TIME) {
            run->system.resumes_at = get_number(run);
        } else {
            require(run, record == RUN_END);
            return false;
        }
    }
}

static inline void advance(struct run *run)
{
    struct block *block = run->current;

    run->access_count = 0;
    run->system = (struct system_step){.completed = block->count};
    if (run->choices <= 1 && !read_choices(run)) {
        run->current = NULL;
        return;
    }
    block->older = ~run->choices & 1;
    run->current = block->successors[run->choices & 1];
    run->choices >>= 1;
    require(run, run->current);
}

void run_rewind(struct run *run)
{
    run->cursor = run->start;
    require(run, memcmp(get_bytes(run, strlen(RUN_MAGIC)), RUN_MAGIC, strlen(RUN_MAGIC)) == 0);
    require(run, *get_bytes(run, 1) == RUN_BEGIN);

    uint64_t flags = get_number(run);

    run->aarch64 = flags & RUN_AARCH64;
    run->has_data = flags & RUN_HAS_DATA;
    run->is_system = flags & RUN_SYSTEM;
    run->is_m_profile = flags & RUN_M_PROFILE;
    run->wake_time = 0;
    memset(run->registers, 0, sizeof run->registers);
    for (size_t i = 0; i < run->block_count; i++)
        run->blocks[i]->older = 0;
    run->defined_count = 1;
    run->choices = 0;
    run->current = run->blocks[0];
    advance(run);
    require(run, run->current);
}

void run_open(struct run *run, const char *path)
{
    run_open_moved(run, path, 0);
}

void run_open_moved(struct run *run, const char *path, uint64_t aslr)
{
    int file = open(path, O_RDONLY);
    struct stat status;

    if (file < 0 || fstat(file, &status) != 0)
        err(1, "%s", path);
    *run = (struct run){.path = path, .aslr = aslr, .classifier = classifier_create()};
    run->start = mmap(NULL, (size_t)status.st_size, PROT_READ, MAP_PRIVATE, file, 0);
    require(run, run->start != MAP_FAILED);
    run->end = run->start + status.st_size;
    close(file);
    add_block(run, allocate(1, sizeof(struct block)));
    run_rewind(run);
}

void run_close(struct run *run)
{
    for (size_t i = 0; i < run->block_count; i++)
        free(run->blocks[i]);
    for (size_t i = 0; i < run->image_count; i++)
        free(run->images[i].code);
    free(run->blocks);
    free(run->images);
    free(run->accesses);
    classifier_destroy(run->classifier);
}

bool run_next_block(struct run *run, struct step *step)
{
    struct block *block = run->current;

    if (!block)
        return false;
    advance(run);
    *step = (struct step){block,
                          run->current,
                          block->instructions,
                          &block->instructions[block->count - 1],
                          .accesses = run->accesses,
                          .access_count = run->access_count};
    return true;
}

bool run_next(struct run *run, struct step *step)
{
    struct block *block = run->current;

    if (!block)
        return false;
    advance(run);

    require(run, run->system.completed <= block->count);

    const struct instruction *last = block->instructions + run->system.completed - 1;
    struct location next = run->current ? run->current->start : block->start;

    if (run->system.exception)
        next.address = run->system.return_address;
    if (run->system.completed == 0) {
        *step = (struct step){block, run->current, block->instructions, last, .next = next};
        return true;
    }

    struct location onward = {last->address + last->size, block->start.isa};

    if (!run->current)
        next = onward;
    /* A system's run stops anywhere, even at a branch whose target is never seen. */
    if (!run->current && run->is_system)
        return false;

    bool jumped = !same_location(next, onward);

    *step = (struct step){
        .block = block,
        .next_block = run->current,
        .first = block->instructions,
        .last = last,
        .next = next,
        .taken = jumped | (is_branch(last) & !last->conditional),
        .accesses = run->accesses,
        .access_count = run->access_count,
    };
    if (step->taken & (last->flow != FLOW_INDIRECT) & (next.address != last->target))
        errx(1,
             "%s: the instruction at 0x%" PRIx64 " cannot lead to 0x%" PRIx64 "; signals are "
             "not supported",
             run->path, last->address, next.address);
    return true;
}

struct step step_split(struct step *step, size_t count)
{
    struct step head = *step;

    step->first += count;
    for (; step->access_count && step->accesses->instruction < step->first; step->access_count--)
        step->accesses++;
    head.last = step->first - 1;
    head.next = step_after(&head, head.last);
    head.taken = false;
    head.access_count -= step->access_count;
    return head;
}
