#include "study/qualify/search.h"

#include <math.h>

static unsigned count_clamp(double count, unsigned least, unsigned most)
{
    return (unsigned)fmin(fmax(floor(count), least), most);
}

Search search_begin(double supply, double goal, unsigned most)
{
    unsigned next = count_clamp(supply / goal, 1, most);
    return (Search){.next = next, .most = most, .stride = 1 + next / 16};
}

void search_learn(Search *search, double utilization, double goal)
{
    unsigned tried = search->next;
    bool met = utilization >= goal;
    *(met ? &search->fed : &search->starved) = tried;
    unsigned most = search->starved ? search->starved - 1 : search->most;
    /* A starved run shows what the supply is, but a fed one only that there may be more. */
    double guess = tried * utilization / goal;
    if (met) {
        guess =
            fmin(tried + search->stride, search->starved ? (tried + search->starved) / 2 : most);
        search->stride *= 2;
    }
    search->next = search->fed < most ? count_clamp(guess, search->fed + 1, most) : 0;
}
