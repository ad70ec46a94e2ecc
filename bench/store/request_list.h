/* A first-in, first-out list of requests, for the engines. Start from {0}. */
#pragma once

#include "store/engine.h"

typedef struct {
    IoRequest *first;
    IoRequest *last;
} RequestList;

static inline void request_list_append(RequestList *list, IoRequest *request)
{
    request->next = NULL;
    if (list->first)
        list->last->next = request;
    else
        list->first = request;
    list->last = request;
}
