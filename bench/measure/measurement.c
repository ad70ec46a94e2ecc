#include "measure/measurement.h"

#include <inttypes.h>
#include <stdarg.h>
#include <stdio.h>
#include <string.h>

const char *run_status_name(RunStatus status)
{
    static const char *const names[] = {"complete", "interrupted", "stalled", "failed"};
    return names[status];
}

void measurement_note(Measurement *measurement, const char *format, ...)
{
    if (measurement->note_count == NOTE_CAPACITY)
        return;
    char *note = measurement->notes[measurement->note_count];
    va_list arguments;
    va_start(arguments, format);
    vsnprintf(note, NOTE_BYTES, format, arguments);
    va_end(arguments);
    for (size_t i = 0; i < measurement->note_count; i++) {
        if (strcmp(measurement->notes[i], note) == 0)
            return;
    }
    measurement->note_count++;
}

void measurement_add_damage(Measurement *measurement, const Damage *damage)
{
    for (size_t i = 0; i < measurement->damage_count; i++) {
        const Damage *known = &measurement->damage[i];
        if (known->shard == damage->shard && known->record == damage->record)
            return;
    }
    if (measurement->damage_count < DAMAGE_CAPACITY)
        measurement->damage[measurement->damage_count++] = *damage;
}

void damage_describe(const Damage *damage, const Dataset *dataset, Text *text)
{
    char path[PATH_MAX];
    dataset_shard_path(dataset, damage->shard, path);
    text_append(text, path);
    if (!damage->whole_file && !format_get(dataset->container.kind)->single_record)
        text_format(text, ": record %" PRIu64 " at offset %" PRIu64 "%s", damage->record,
                    damage->offset, damage->compressed ? " of the uncompressed stream" : "");
    text_format(text, ": %s", damage->cause);
}
