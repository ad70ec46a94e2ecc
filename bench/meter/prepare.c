#include "meter/prepare.h"

#include "console/console.h"

#include <math.h>

static void phase_show(const RunContext *run, const char *phase)
{
    if (run->request.label)
        console_progress("%s  %s", run->request.label, phase);
}

bool prepare_caches(RunContext *run, const Load *load, Measurement *measurement, Error *error)
{
    const Dataset *dataset = run->request.dataset;
    const ReadSettings *read = &run->workload.read;
    CacheMode mode = run->first_epoch == 0 ? read->cache : CACHE_COLD;
    if (run->site.flush_command[0]) {
        phase_show(run, "running the flush command");
        if (!cache_flush_command(run->site.flush_command, error))
            return false;
    }
    if (read->cache_limit_bytes > 0) {
        run->cache_limit = cache_limit_create(dataset, read->cache_limit_bytes, error);
        if (!run->cache_limit)
            return false;
    }
    CacheState state = {.resident_share = NAN};
    bool prepared = true;
    if (mode == CACHE_COLD) {
        phase_show(run, "evicting the dataset from the page cache");
        prepared = cache_evict(dataset, &state, error);
    } else if (mode == CACHE_WARM) {
        phase_show(run, "loading the dataset into the page cache");
        prepared = run->cache_limit ? load->type->warm_limited(load->state, &state, error)
                                    : cache_load(dataset, NULL, 0, &state, error);
    }
    run->began_cold = mode == CACHE_COLD && state.resident_share < 0.01;
    if (run->first_epoch == 0)
        measurement->cache_state = state;
    if (state.note[0])
        measurement_note(measurement, "%s", state.note);
    return prepared;
}
