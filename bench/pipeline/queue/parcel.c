#include "pipeline/queue/parcel.h"

#include "base/clock.h"

void inbox_wake(Inbox *inbox)
{
    if (inbox->queue)
        store_queue_wake(inbox->queue);
}

void parcel_return(Parcel *parcel)
{
    Inbox *home = parcel->home;
    Parcel *next = home->returned;
    do
        parcel->next = next;
    while (!atomic_compare_exchange_weak(&home->returned, &next, parcel));
    if (home->awaited && atomic_exchange(&home->awaited, false))
        inbox_wake(home);
}

void parcel_queue_init(ParcelQueue *queue, unsigned workers)
{
    *queue = (ParcelQueue){.active_workers = workers};
    pthread_mutex_init(&queue->mutex, NULL);
    condition_init(&queue->filled);
    condition_init(&queue->widened);
}

void parcel_queue_push(ParcelQueue *queue, Parcel *parcel)
{
    parcel->next = NULL;
    pthread_mutex_lock(&queue->mutex);
    if (queue->first)
        queue->last->next = parcel;
    else
        queue->first = parcel;
    queue->last = parcel;
    queue->length++;
    pthread_mutex_unlock(&queue->mutex);
    pthread_cond_signal(&queue->filled);
}

Parcel *parcel_queue_pop(ParcelQueue *queue, bool wait)
{
    pthread_mutex_lock(&queue->mutex);
    while (wait && !queue->first && !queue->closed)
        pthread_cond_wait(&queue->filled, &queue->mutex);
    Parcel *parcel = queue->first;
    if (parcel) {
        queue->first = parcel->next;
        queue->length--;
    }
    pthread_mutex_unlock(&queue->mutex);
    return parcel;
}

void parcel_queue_close(ParcelQueue *queue)
{
    pthread_mutex_lock(&queue->mutex);
    queue->closed = true;
    pthread_cond_broadcast(&queue->filled);
    pthread_cond_broadcast(&queue->widened);
    pthread_mutex_unlock(&queue->mutex);
}

void parcel_queue_set_workers(ParcelQueue *queue, unsigned count)
{
    pthread_mutex_lock(&queue->mutex);
    queue->active_workers = count;
    pthread_cond_broadcast(&queue->widened);
    pthread_mutex_unlock(&queue->mutex);
}

void parcel_queue_park(ParcelQueue *queue, unsigned worker)
{
    pthread_mutex_lock(&queue->mutex);
    while (worker >= queue->active_workers && !queue->closed)
        pthread_cond_wait(&queue->widened, &queue->mutex);
    pthread_mutex_unlock(&queue->mutex);
}
