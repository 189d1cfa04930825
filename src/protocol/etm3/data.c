/* ETMv3's data trace (Arm IHI 0014, 7.4 and 7.5.3). A data packet belongs to the latest instruction
 * that moved data, and only that instruction's opcode tells its direction and size. */
#include "flow/walk.h"
#include "protocol/etm3/state.h"

enum {
    WORD_SIZE = 4
};

void etm3_data_disown(struct data_state *data, unsigned flags)
{
    data->next = (cw_data){
        .instruction = CW_NO_ADDRESS,
        .address = CW_NO_ADDRESS,
        .size = flags & CW_DATA_STACK_FRAME ? WORD_SIZE : 0,
        .flags = (uint16_t)flags,
    };
    data->transfer = data->words_with_pc = 0;
    data->is_latest = false;
}

static void own(struct etm3_state *state, uint64_t address, const struct instruction *instruction)
{
    struct data_state *data = &state->data;
    unsigned transfer = instruction->transfer;
    unsigned flags = transfer & TRANSFER_COPROCESSOR ? CW_DATA_COPROCESSOR : 0;
    if (transfer & TRANSFER_SWAP)
        flags |= transfer & TRANSFER_LOAD ? CW_DATA_LOAD : CW_DATA_STORE;
    etm3_data_disown(data, flags);
    data->next.instruction = address;
    data->next.size = instruction->transfer_size;
    data->transfer = instruction->transfer;
    data->words_with_pc = state->common.config.loads_pc_first ? instruction->words_with_pc : 0;
}

void etm3_data_examine(struct source *source, uint32_t count)
{
    struct etm3_state *state = source->state;
    struct data_state *data = &state->data;
    const struct walker_state *walk = &source->walker.state;
    if (count <= data->examined)
        return;
    struct scanner scanner = walk_scanner(&source->walker);
    scanner.waypoints.loads = scanner.waypoints.stores = true;
    uint64_t address = location_address(walk->location);
    cw_isa isa = location_isa(walk->location, false);
    bool by_halfword = state->common.config.splits_thumb32 && isa == CW_ISA_T32;

    for (uint32_t index = 0; index < count; index++) {
        struct instruction instruction;
        if (walk->position < POSITION_GIVEN ||
            !scan_instruction(&scanner, address, isa, &instruction)) {
            etm3_data_disown(data, 0);
            data->examined = count;
            return;
        }
        /* The index counts atoms, and data may follow either of an instruction's two. */
        if (by_halfword && instruction.size == 4 && (index || !state->half_done))
            index = MIN(index + 1, count - 1);
        bool last = index + 1 == state->common.run.count;
        if (index >= data->examined && instruction.transfer && !(last && state->common.run.fails)) {
            own(state, address, &instruction);
            data->is_latest = last;
        }
        data->examined = MAX(data->examined, index + 1);
        if (instruction.waypoint && instruction.waypoint != CW_WAYPOINT_LOAD_STORE)
            return;
        address += instruction.size;
    }
}

/* Moves on to the next word of the same instruction. */
static void advance(struct data_state *data, const cw_data *transfer)
{
    uint64_t step = WORD_SIZE;
    if (data->transfer == TRANSFER_SWAP) {
        step = 0;
        data->next.flags = CW_DATA_STORE;
    } else if (data->words_with_pc && transfer->word == 0) {
        step -= (uint64_t)WORD_SIZE * data->words_with_pc;
    }
    data->next.word = transfer->word + (transfer->word < UINT8_MAX);
    data->next.address =
        transfer->address == CW_NO_ADDRESS ? CW_NO_ADDRESS : (uint32_t)(transfer->address + step);
}

static cw_data next_transfer(struct data_state *data, const struct armv7_packet *packet)
{
    cw_data transfer = data->next;
    bool ownerless = transfer.instruction == CW_NO_ADDRESS && !transfer.flags;
    if (packet->starts_transfer && ownerless)
        transfer.word = 0;
    if (packet->data_address_bits)
        transfer.address = data->address_known ? packet->history.data_address : CW_NO_ADDRESS;
    if (transfer.address != CW_NO_ADDRESS && packet->history.big_endian)
        transfer.flags |= CW_DATA_BIG_ENDIAN;
    advance(data, &transfer);
    return transfer;
}

/* The packet follows the data packet of its store directly. */
static void fail_store(struct etm3_state *state)
{
    cw_event *last = state->held_count ? &state->held[state->held_count - 1].event : NULL;
    if (last && last->type == CW_EVENT_DATA)
        last->data.flags |= CW_DATA_FAILED;
}

void etm3_data_interpret(struct source *source, const struct armv7_packet *packet)
{
    struct etm3_state *state = source->state;
    struct data_state *data = &state->data;
    data->address_known |= packet->data_address_bits == 32;
    if (!armv7_is_following(source))
        return;
    if (packet->kind == ARMV7_STORE_FAILED) {
        fail_store(state);
        return;
    }

    struct held held = {
        .event = {.type = CW_EVENT_DATA, .offset = source->emitter.stamp.offset},
        .tag = packet->tag,
        .completes = packet->kind == ARMV7_OUT_OF_ORDER_DATA,
    };
    cw_data *transfer = &held.event.data;
    if (!held.completes) {
        etm3_walk_confirmed(source);
        etm3_data_examine(source, state->common.run.count);
    }
    if (packet->kind == ARMV7_DATA_SUPPRESSED) {
        *transfer = (cw_data){data->next.instruction, CW_NO_ADDRESS, .flags = CW_DATA_SUPPRESSED};
    } else if (!held.completes) {
        *transfer = next_transfer(data, packet);
        held.falls_with_it = data->is_latest;
    }
    transfer->value = packet->value;
    /* A coprocessor register's value is traced whether or not those of memory are. */
    if (packet->has_value ||
        (packet->kind == ARMV7_NORMAL_DATA && transfer->flags & CW_DATA_COPROCESSOR))
        transfer->flags |= CW_DATA_HAS_VALUE;
    etm3_hold(source, &held);
}

static void close_oldest(struct source *source, unsigned tag, const cw_event *completion)
{
    struct data_state *data = &((struct etm3_state *)source->state)->data;
    cw_event event = *completion;
    event.data = data->open[tag][0];
    event.data.value = completion->data.value;
    event.data.flags |= completion->data.flags | CW_DATA_OUT_OF_ORDER;
    armv7_announce(source, &event);
    data->open[tag][0] = data->open[tag][1];
    data->open[tag][1] = (cw_data){0};
    data->open_count[tag]--;
}

static void abandon_tag(struct source *source, unsigned tag)
{
    const struct data_state *data = &((const struct etm3_state *)source->state)->data;
    while (data->open_count[tag])
        close_oldest(source, tag,
                     &(cw_event){.type = CW_EVENT_DATA, .offset = source->emitter.stamp.offset});
}

/* 7.4.3. The two words of a 64-bit transfer share a tag. */
void etm3_data_release(struct source *source, const struct held *held)
{
    struct data_state *data = &((struct etm3_state *)source->state)->data;
    unsigned tag = held->tag;
    const cw_data *transfer = &held->event.data, *first = &data->open[tag][0];
    if (held->completes) {
        if (data->open_count[tag])
            close_oldest(source, tag, &held->event);
        return;
    }
    if (data->open_count[tag] != 1 || transfer->instruction != first->instruction ||
        transfer->word != first->word + 1)
        abandon_tag(source, tag);
    data->open[tag][data->open_count[tag]++] = *transfer;
}

void etm3_data_abandon(struct source *source)
{
    for (unsigned tag = 1; tag < TAGS; tag++)
        abandon_tag(source, tag);
}
