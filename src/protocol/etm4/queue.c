#include "protocol/etm4/queue.h"

#include "base/compiler.h"

/* Applies a Mispredict (`step` 1) or undoes one (-1). It turns the last atom before `end` and
 * discards the addresses after that atom (D6.9.14). Returns the atom's element, or NULL. */
static const struct element *turn_atom(struct queue *queue, uint32_t end, int step)
{
    for (uint32_t index = end; index != queue->front;) {
        struct element *element = queue_at(queue, --index);
        if (element->kind == ELEMENT_ATOMS)
            element->atoms.final ^= 1U << (element->weight - 1);
        if (element->kind == ELEMENT_ATOMS || element->kind == ELEMENT_UNSEEN)
            return element;
        if (element->kind == ELEMENT_TARGET_ADDRESS ||
            element->kind == ELEMENT_MISPREDICTED_ADDRESS) {
            element->address.mispredicts += step;
            element->kind = element->address.mispredicts ? ELEMENT_MISPREDICTED_ADDRESS
                                                         : ELEMENT_TARGET_ADDRESS;
        }
    }
    return NULL;
}

bool queue_cancel(struct queue *queue, uint32_t count)
{
    if (count > queue->depth)
        return false;
    queue->depth -= count;
    for (uint32_t index = queue->back; count;) {
        struct element *element = queue_at(queue, --index);
        if (element->kind == ELEMENT_MISPREDICT)
            turn_atom(queue, index, -1);
        uint32_t cancelled = MIN(count, element->weight);
        count -= cancelled;
        element->weight -= cancelled;
        if (!element->weight && element->kind < ELEMENT_TRACE_INFO)
            element->kind = ELEMENT_NOTHING;
        if (!element->weight && element->kind == ELEMENT_NOTHING && index + 1 == queue->back)
            queue->back--;
    }
    return true;
}

bool queue_mispredict(struct queue *queue)
{
    const struct element *atom = turn_atom(queue, queue->back, 1);
    if (!atom)
        return false;
    /* A Cancel removes the Mispredict (table D9.2). That needs undoing only if the atom can stay,
     * because another P0 element has come since. */
    uint32_t newest = queue->back - 1;
    while (!queue_at(queue, newest)->weight)
        newest--;
    if (queue_at(queue, newest) != atom)
        element_init(queue_at(queue, queue->back++), atom->offset, ELEMENT_MISPREDICT, 0);
    return true;
}

uint64_t queue_target_of_front(struct queue *queue)
{
    uint64_t location = CW_NO_ADDRESS;
    for (uint32_t index = queue->front + 1; index != queue->back; index++) {
        const struct element *element = queue_at(queue, index);
        if (element->weight || element->kind == ELEMENT_TRACE_ON ||
            element->kind >= ELEMENT_DISCARD)
            break;
        if (element->kind == ELEMENT_TARGET_ADDRESS)
            location = element->address.location;
    }
    return location;
}

bool queues_agree(const struct queue *first, const struct queue *second)
{
    if (first->back - first->front != second->back - second->front ||
        first->committed != second->committed || first->depth != second->depth)
        return false;
    for (uint32_t i = 0; i < first->back - first->front; i++) {
        const struct element *a = &first->elements[(first->front + i) % QUEUE_SIZE];
        const struct element *b = &second->elements[(second->front + i) % QUEUE_SIZE];
        if (a->offset != b->offset || a->weight != b->weight || a->bytes != b->bytes ||
            a->kind != b->kind || a->t32 != b->t32 ||
            memcmp(a->words, b->words, sizeof a->words) != 0)
            return false;
    }
    return true;
}
