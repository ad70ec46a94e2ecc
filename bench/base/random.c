#include "base/random.h"

#include <math.h>

double random_normal(Random *random)
{
    double radius = sqrt(-2 * log(1 - random_between(random, 0, 1)));
    return radius * cos(random_between(random, 0, 2 * M_PI));
}

void random_shuffle(Random *random, uint32_t *items, size_t count)
{
    for (size_t left = count; left > 1; left--) {
        size_t pick = random_below(random, left);
        uint32_t item = items[pick];
        items[pick] = items[left - 1];
        items[left - 1] = item;
    }
}
