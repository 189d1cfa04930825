/* Elements waiting for their speculation to be resolved (DDI 0608, D9.3). */
#ifndef PROTOCOL_ETM4_QUEUE_H
#define PROTOCOL_ETM4_QUEUE_H

#include "base/compiler.h"
#include "protocol/etm4/element.h"

enum {
    QUEUE_SIZE = 1024,
    QUEUE_MARGIN = 8, /* more elements than one packet makes */
};

/* Zeroed, it is empty. */
struct queue {
    uint32_t front, back; /* modulo QUEUE_SIZE */
    uint32_t committed;   /* the oldest P0 elements, which are resolved */
    uint32_t depth;       /* the P0 elements after those */
    struct element elements[QUEUE_SIZE];
};

static inline bool queue_is_empty(const struct queue *queue)
{
    return queue->front == queue->back;
}

static inline bool queue_is_full(const struct queue *queue)
{
    return queue->back - queue->front > QUEUE_SIZE - QUEUE_MARGIN;
}

static inline struct element *queue_at(struct queue *queue, uint32_t index)
{
    return &queue->elements[index % QUEUE_SIZE];
}

/* Adds an element for the caller to fill. What would take the depth past its maximum is
 * committed. */
static inline struct element *queue_push(struct queue *queue, uint32_t weight, uint32_t max_depth)
{
    uint32_t depth = queue->depth + weight;
    queue->depth = MIN(depth, max_depth);
    queue->committed += depth - queue->depth;
    return queue_at(queue, queue->back++);
}

/* These three return false if the elements that they speak of are not there. */
static inline bool queue_commit(struct queue *queue, uint32_t count)
{
    uint32_t resolved = MIN(count, queue->depth);
    queue->depth -= resolved;
    queue->committed += resolved;
    return resolved == count;
}

bool queue_cancel(struct queue *queue, uint32_t count);
bool queue_mispredict(struct queue *queue);

/* The last Target Address between the front element and the next P0 element, or CW_NO_ADDRESS. */
uint64_t queue_target_of_front(struct queue *queue);

bool queues_agree(const struct queue *first, const struct queue *second);

#endif
