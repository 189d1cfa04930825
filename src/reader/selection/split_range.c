#include "reader/selection/split_range.h"

#include "base/compiler.h"

cw_range split_range(const cw_capture *capture, cw_event *event, uint64_t bytes,
                     uint64_t instructions)
{
    cw_range *rest = &event->range;
    cw_range front = {.start = rest->start, .end = rest->start, .isa = rest->isa};
    while (front.end - front.start < bytes &&
           front.instructions < MIN(instructions, rest->instructions)) {
        const uint8_t *code;
        size_t available = cw_capture_code(capture, event->view, front.end, &code);
        /* The walk has read this code, so it is there unless a halfword lies in another mapping. */
        size_t size = cw_instruction_size(front.isa, code, available);
        front.last_size = size ? size : 4;
        front.end += front.last_size;
        front.instructions++;
    }
    if (front.instructions == rest->instructions)
        front = *rest;
    else
        front.flags = CW_RANGE_TAKEN;
    rest->start = front.end;
    rest->instructions -= front.instructions;
    return front;
}
