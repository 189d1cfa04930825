/* Prints what the tree gives out. */
#include <stdarg.h>

#include "lister/lister.h"
#include "text/errors.h"

bool lister_fail(struct lister *lister, const char *format, ...)
{
    char message[4 * LINE_CAPACITY];
    va_list arguments;
    va_start(arguments, format);
    vsnprintf(message, sizeof message, format, arguments);
    va_end(arguments);
    output_say(&lister->output, "Trace Packet Lister : %s\n", message);
    if (!lister->output.shows_on_terminal)
        fprintf(stderr, "Trace Packet Lister : failed; %s says why.\n", lister->options.log_name);
    lister->failed = true;
    return false;
}

static enum response after_line(struct lister *lister)
{
    if (LIKELY(!lister->options.waits))
        return RESPONSE_CONTINUE;
    lister->options.waits--;
    return RESPONSE_WAIT;
}

static enum response print_element(void *self, unsigned number, uint8_t id, uint64_t index,
                                   const struct generic_element *element)
{
    struct lister *lister = self;
    (void)number;
    lister->element_counts[element->type]++;
    if (!lister->options.profile)
        lister->output.next = put_element_line(output_room(&lister->output), index, id, element);
    return after_line(lister);
}

static enum response print_ranges(void *self, const cw_event **next)
{
    uint32_t heading = event_heading(*next);
    struct generic_element element = {0};
    enum response response;
    do {
        const cw_event *event = (*next)++;
        generic_set_range(&element, &event->range);
        response = print_element(self, event->source, event->id, event->offset, &element);
    } while (response == RESPONSE_CONTINUE && event_heading(*next) == heading);
    return response;
}

static void print_problem(void *self, const struct decode_problem *problem)
{
    struct lister *lister = self;
    char heading[LINE_CAPACITY];
    *put_problem_heading(heading, problem) = '\0';
    output_say(&lister->output, "%s : %s%s\n", PROBLEM_SOURCE, heading, problem->message);
    if (problem->kind == PROBLEM_ID_ABSENT && !problem->warning)
        lister_fail(lister, "Error : none of the sources is in the buffer.");
}

struct tree_client lister_client(struct lister *lister)
{
    return (struct tree_client){lister, print_element, print_ranges, print_problem};
}

static enum response print_packet(void *self, const struct packet_notice *notice)
{
    const struct listed_decoder *decoder = self;
    struct lister *lister = decoder->lister;
    if (!lister->options.profile)
        lister->output.next =
            put_packet_line(output_room(&lister->output), decoder->number, notice);
    bool is_sink = notice->operation == OPERATION_DATA && !notice->bytes;
    return is_sink ? after_line(lister) : RESPONSE_CONTINUE;
}

struct packet_output lister_packet_output(struct listed_decoder *decoder)
{
    return (struct packet_output){print_packet, decoder};
}

static void print_frame(void *self, uint64_t index, uint8_t id, const uint8_t *bytes, size_t size)
{
    struct lister *lister = self;
    const struct lister_options *options = &lister->options;
    bool wanted = id == NO_ID ? options->raw_packed
                              : options->raw_unpacked && (!options->has_ids || options->ids[id]);
    if (wanted && !options->profile)
        lister->output.next = put_frame_line(output_room(&lister->output), index, id, bytes, size);
}

struct frame_output lister_frame_output(struct lister *lister)
{
    return (struct frame_output){print_frame, lister};
}
