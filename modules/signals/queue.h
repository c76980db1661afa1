// A queue of items that begin with a time, in ascending order. It grows as it must, and is freed by its module.
#ifndef SINEW_MODULES_QUEUE_H
#define SINEW_MODULES_QUEUE_H

#include <sinew/services.h>

typedef struct sinew_queue {
    char *storage;
    size_t item_size, first, count, capacity;
} sinew_queue;

static inline void *sinew_queue_at(const sinew_queue *queue, size_t index) {
    return queue->storage + (queue->first + index) * queue->item_size;
}

static inline double sinew_queue_time(const sinew_queue *queue, size_t index) {
    return *(const double *)sinew_queue_at(queue, index);
}

// How many items are at `time` or before it.
static inline size_t sinew_queue_rank(const sinew_queue *queue, double time) {
    size_t low = 0, high = queue->count;
    while (low < high) {
        size_t middle = (low + high) / 2;
        if (sinew_queue_time(queue, middle) <= time)
            low = middle + 1;
        else
            high = middle;
    }
    return low;
}

void sinew_queue_push(sinew_module *module, sinew_queue *queue, const void *item);
// Drops the items at `time` or later.
void sinew_queue_cut(sinew_queue *queue, double time);
// Drops those before the last one that is at `time` or before it.
void sinew_queue_forget(sinew_queue *queue, double time);
void sinew_queue_keep(sinew_module *module, sinew_queue *queue);
void sinew_queue_free(sinew_queue *queue);

#endif
