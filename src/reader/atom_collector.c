#include "reader/atom_collector.h"

#include "capture/perf/binaries.h"
#include "capture/perf/timeline.h"
#include "flow/code_cache.h"
#include "flow/scan.h"
#include "image/elf_file.h"
#include "protocol/etm4/packet.h"
#include "reader/reader.h"
#include "reader/selection/selection.h"

enum {
    START_CACHE_LIMIT = 1 << 20,
    LEFT_OUT = UINT32_MAX, /* as a binary */
};

/* Where a run starts, as a list has it. */
struct run_start {
    uint64_t address;
    uint32_t binary;
    const cw_module *module;
};

struct collected_source {
    cw_context context;
    bool has_context, is_selected;
    struct code_view selection; /* its `until` is 0 when it must be made again */
    uint64_t timestamp;
    uint64_t location; /* of the next run, or CW_NO_ADDRESS */
    uint32_t view, length;
    ARRAY(uint8_t) atoms;
};

struct collector {
    struct atom_collection *collection;
    const cw_buffer *buffer;
    struct collected_source *sources;
    ARRAY(struct run_start) starts;
    struct map start_numbers; /* (view, location) to one more than an index */
    bool failed;
};

const char *atoms_obstacle(const cw_capture *capture, const cw_selection *selection)
{
    if (selection && (selection->rule_kinds || selection->times.intervals.count || selection->last))
        return "--filter, --time and --last do not apply to a branch list";
    if (selection && cw_capture_is_branch_list(capture))
        return "a branch list does not say which threads or CPUs ran";
    for (size_t i = 0; !cw_capture_is_branch_list(capture) && i < cw_capture_source_count(capture);
         i++) {
        const cw_source *source = cw_capture_source(capture, i);
        if (!capture_selects(capture, i))
            continue;
        if (source->protocol != CW_PROTOCOL_ETM4 && source->protocol != CW_PROTOCOL_ETE)
            return "a branch list can be made only of ETMv4 or ETE trace; use --format autofdo";
        struct etm4_unit unit = etm4_unit_of(source);
        if (unit.max_speculation || unit.has_return_stack || unit.m_profile ||
            unit.info & (ETM4_INFO_LOADS | ETM4_INFO_STORES))
            return "a branch list cannot hold trace with speculation, a return stack or data, or "
                   "that of an M-profile core; use --format autofdo";
    }
    return NULL;
}

/* False if the addresses that the place's file was linked at are not known. */
static bool describe(const cw_capture *capture, uint64_t address, cw_location *place,
                     struct listed_binary *binary)
{
    const cw_module *module = place->module;
    *binary = (struct listed_binary){module->recorded_path ?: module->path, module->build_id,
                                     BINARY_ELF, 0};
    if (strcmp(binary->path, KERNEL_NAME) == 0) {
        binary->kind = BINARY_KERNEL;
        const struct timeline *timeline = timeline_of(capture);
        binary->text_address = module->elf || !timeline ? 0 : timeline->kernel_text;
        place->address = module->elf ? place->address : address;
        return module->elf || binary->text_address;
    }
    GElf_Ehdr header;
    GElf_Shdr text;
    if (!gelf_getehdr(module->elf, &header) || header.e_type == ET_CORE)
        return false;
    if (header.e_type != ET_REL)
        return true;
    binary->kind = BINARY_KERNEL_MODULE;
    if (!elf_section_named(module->elf, ".text", &text))
        return false;
    place->address -= text.sh_addr;
    return place->address < text.sh_size;
}

static struct run_start locate(struct collector *collector, uint32_t view, uint64_t location)
{
    struct atom_collection *collection = collector->collection;
    uint64_t address = location & ~UINT64_C(1);
    cw_location place = cw_capture_locate(collection->capture, view, address);
    struct run_start start = {0, LEFT_OUT, place.module};
    struct listed_binary binary;
    if (place.module && describe(collection->capture, address, &place, &binary))
        collector->failed |= !branch_list_add_binary(&collection->list, binary, &start.binary);
    start.address = place.address | (location & 1);
    return start;
}

static const struct run_start *find_start(struct collector *collector, uint32_t view,
                                          uint64_t location)
{
    if (collector->starts.count == START_CACHE_LIMIT) {
        collector->starts.count = 0;
        map_free(&collector->start_numbers);
    }
    uint64_t *number = map_get(&collector->start_numbers, view, location);
    if (number && !*number && ARRAY_PUSH(collector->starts, locate(collector, view, location)))
        *number = collector->starts.count;
    return number && *number ? &collector->starts.items[*number - 1] : NULL;
}

static bool add_run(struct collector *collector, const struct collected_source *source)
{
    struct atom_collection *collection = collector->collection;
    const struct run_start *start = find_start(collector, source->view, source->location);
    if (!start)
        return false;
    if (start->binary != LEFT_OUT)
        return branch_list_add_run(
            &collection->list,
            (struct atom_run){start->address, 1, 0, source->length, start->binary},
            source->atoms.items);
    uint64_t *atoms = map_get(&collection->left_out, (uintptr_t)start->module, 0);
    if (atoms)
        *atoms += source->length;
    return atoms;
}

static void end_run(struct collector *collector, struct collected_source *source, uint64_t next)
{
    collector->failed |= source->length && !add_run(collector, source);
    source->length = 0;
    source->location = next;
}

static void select_view(const struct collector *collector, uint16_t index)
{
    const struct atom_collection *collection = collector->collection;
    struct collected_source *source = &collector->sources[index];
    struct code_provider provider = capture_code_provider(collection->capture);
    source->selection = provider.select(
        provider.self,
        &(struct code_query){collector->buffer, index,
                             source->has_context ? &source->context : NULL, source->timestamp});
    source->view = source->selection.view;
    const cw_selection *selection = collection->selection;
    source->is_selected =
        !selection ||
        (selection_has_thread(selection, source->view) &&
         number_set_has(&selection->cpus, cw_capture_source(collection->capture, index)->cpu));
}

/* The atoms lie under a stop bit. */
static void add_atoms(struct collector *collector, uint16_t index, uint32_t atoms)
{
    struct collected_source *source = &collector->sources[index];
    if (!source->length && source->timestamp >= source->selection.until)
        select_view(collector, index);
    if (source->location == CW_NO_ADDRESS || !source->is_selected)
        return;
    size_t at = source->length / 8;
    unsigned count = atom_count(atoms), shift = source->length % 8;
    if (source->length + count < count || !ARRAY_RESERVE(source->atoms, at + sizeof(uint64_t))) {
        end_run(collector, source, CW_NO_ADDRESS);
        return;
    }
    uint64_t word =
        replace_low_bits((uint64_t)atoms << shift, shift ? source->atoms.items[at] : 0, shift);
    memcpy(source->atoms.items + at, &word, sizeof word);
    source->length += count;
}

static void set_context(struct collected_source *source, cw_context context)
{
    unsigned kept =
        source->context.flags & ~context.flags & (CW_CONTEXT_HAS_VMID | CW_CONTEXT_HAS_CONTEXT_ID);
    if (kept & CW_CONTEXT_HAS_VMID)
        context.vmid = source->context.vmid;
    if (kept & CW_CONTEXT_HAS_CONTEXT_ID)
        context.context_id = source->context.context_id;
    context.flags |= kept;
    source->context = context;
    source->has_context = true;
    source->selection.until = 0;
}

static void take_packet(void *self, const struct parsed_packet *parsed)
{
    struct collector *collector = self;
    struct collected_source *source = &collector->sources[parsed->source];
    const struct etm4_packet *packet = parsed->fields;
    if (packet && packet->has_context)
        set_context(source, packet->context);
    switch (packet ? packet->kind : ETM4_BAD) {
    case ETM4_ATOM:
        add_atoms(collector, parsed->source, packet->atoms);
        break;
    case ETM4_ADDRESS:
    case ETM4_ADDRESS_WITH_CONTEXT:
        end_run(collector, source, packet->location);
        break;
    case ETM4_Q:
        end_run(collector, source, packet->has_address ? packet->location : CW_NO_ADDRESS);
        break;
    case ETM4_TIMESTAMP:
        source->timestamp = packet->timestamp.value;
        break;
    case ETM4_BAD:
    case ETM4_ALIGNMENT_SYNC: /* it may follow a seam */
    case ETM4_DISCARD:
    case ETM4_OVERFLOW:
    case ETM4_TRACE_ON:
    case ETM4_SOURCE_ADDRESS:
    case ETM4_EXCEPTION:
    case ETM4_PE_RESET:
    case ETM4_TRANSACTION_FAILURE:
        end_run(collector, source, CW_NO_ADDRESS);
        break;
    default:
        break;
    }
}

static cw_status collect_buffer(struct collector *collector, struct reader *reader, size_t index)
{
    const cw_buffer *buffer = collector->buffer = cw_capture_buffer(reader->capture, index);
    struct collected_source *sources = collector->sources + buffer->first_source;
    for (size_t i = 0; i < buffer->source_count; i++)
        sources[i] =
            (struct collected_source){.location = CW_NO_ADDRESS, .atoms = sources[i].atoms};
    reader_seek(reader, (struct capture_position){index, 0},
                (struct capture_position){index + 1, 0});
    cw_status status = CW_OK;
    while (!status && !collector->failed && !reader_done(reader)) {
        cw_event gaps[4 * SINK_MARGIN];
        size_t ignored;
        status = reader_step(reader, gaps, COUNT_OF(gaps), &ignored);
    }
    for (size_t i = 0; i < buffer->source_count; i++)
        end_run(collector, &sources[i], CW_NO_ADDRESS);
    return collector->failed ? CW_ERROR_MEMORY : status;
}

cw_status atoms_collect(struct atom_collection *collection)
{
    const cw_capture *capture = collection->capture;
    size_t source_count = cw_capture_source_count(capture);
    struct collector collector = {.collection = collection,
                                  .sources = calloc(source_count + 1, sizeof *collector.sources)};
    struct code_cache *cache = code_cache_new(capture_code_provider(capture), CW_DECODE_PACKETS);
    struct reader *reader = cache && collector.sources ? reader_new(capture, cache) : NULL;
    cw_status status = reader ? CW_OK : CW_ERROR_MEMORY;
    if (reader)
        reader->options = (struct source_options){take_packet, &collector, .packets_only = true};
    for (size_t i = 0; !status && i < cw_capture_buffer_count(capture); i++)
        status = collect_buffer(&collector, reader, i);
    reader_free(reader);
    code_cache_free(cache);
    for (size_t i = 0; collector.sources && i < source_count; i++)
        free(collector.sources[i].atoms.items);
    free(collector.sources);
    free(collector.starts.items);
    map_free(&collector.start_numbers);
    return status;
}
