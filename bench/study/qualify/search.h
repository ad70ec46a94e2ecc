/* Looking for the most accelerators that are fed, with few paced runs. All are pure. */
#pragma once

#include <stdbool.h>

typedef struct {
    unsigned fed;     /* the most that met the goal, or 0 */
    unsigned starved; /* the fewest that did not, or 0 */
    unsigned next;    /* the count to try; 0 once there is nothing left to find */
    unsigned most;
    unsigned stride;
} Search;

/* SUPPLY is an unpaced rate over one accelerator's demand, and may be NAN. */
Search search_begin(double supply, double goal, unsigned most);

/* Takes the utilization that `next` accelerators had; NAN counts as none. */
void search_learn(Search *search, double utilization, double goal);
