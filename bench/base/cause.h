/* Causes in words that pass wherever an errno value does, within this process. */
#pragma once

#include "base/error.h"

/* The same words give the same number. TRANSIENT: trying again may well succeed. */
int cause_name(bool transient, const char *format, ...) PRINTF_LIKE(2, 3);

/* NULL for any number that cause_name did not give. */
const char *cause_text(int number);
bool cause_is_transient(int number);
