#include "queue.h"

#include <stdlib.h>
#include <string.h>

// Leaves half as much room again, so that moving the items costs a constant for each.
static void make_room(sinew_module *module, sinew_queue *queue, size_t count) {
    if (queue->first + count <= queue->capacity) return;
    if (queue->count > 0) memmove(queue->storage, sinew_queue_at(queue, 0), queue->count * queue->item_size);
    queue->first = 0;
    if (count + count / 2 < queue->capacity) return;
    char *storage = realloc(queue->storage, 2 * count * queue->item_size);
    if (!storage) sinew_fail_for_memory(module);
    queue->storage = storage;
    queue->capacity = 2 * count;
}

void sinew_queue_push(sinew_module *module, sinew_queue *queue, const void *item) {
    make_room(module, queue, queue->count + 1);
    memcpy(sinew_queue_at(queue, queue->count++), item, queue->item_size);
}

void sinew_queue_cut(sinew_queue *queue, double time) {
    while (queue->count > 0 && sinew_queue_time(queue, queue->count - 1) >= time) queue->count--;
}

void sinew_queue_forget(sinew_queue *queue, double time) {
    for (; queue->count > 1 && sinew_queue_time(queue, 1) <= time; queue->count--) queue->first++;
}

void sinew_queue_keep(sinew_module *module, sinew_queue *queue) {
    size_t count = sinew_keep_count(module, queue->count, queue->item_size);
    make_room(module, queue, count);
    queue->count = count;
    if (count > 0) sinew_keep(module, sinew_queue_at(queue, 0), count * queue->item_size);
}

void sinew_queue_free(sinew_queue *queue) {
    free(queue->storage);
}
