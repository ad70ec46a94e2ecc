#include "base/cause.h"

#include <errno.h>
#include <pthread.h>
#include <stdarg.h>
#include <stdio.h>
#include <string.h>

enum { FIRST_NUMBER = ERROR_NUMBER_ABANDONED + 1, CAUSES_MOST = 128 };

typedef struct {
    bool transient;
    char text[640];
} Cause;

/* A cause is constant once its number was given out. */
static Cause causes[CAUSES_MOST];

int cause_name(bool transient, const char *format, ...)
{
    static pthread_mutex_t mutex = PTHREAD_MUTEX_INITIALIZER;
    static int count;
    Cause cause = {.transient = transient};
    va_list arguments;
    va_start(arguments, format);
    vsnprintf(cause.text, sizeof cause.text, format, arguments);
    va_end(arguments);
    pthread_mutex_lock(&mutex);
    int index = 0;
    while (index < count && strcmp(causes[index].text, cause.text) != 0)
        index++;
    if (index == count && count < CAUSES_MOST)
        causes[count++] = cause;
    pthread_mutex_unlock(&mutex);
    return index < CAUSES_MOST ? FIRST_NUMBER + index : EIO;
}

const char *cause_text(int number)
{
    bool named = number >= FIRST_NUMBER && number < FIRST_NUMBER + CAUSES_MOST;
    return named ? causes[number - FIRST_NUMBER].text : NULL;
}

bool cause_is_transient(int number)
{
    return cause_text(number) && causes[number - FIRST_NUMBER].transient;
}
