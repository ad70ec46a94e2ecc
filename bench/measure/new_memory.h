/* What it costs here to use memory once and give it back: the page faults, the zeroing and the
 * unmapping. That differs severalfold between bare metal and virtual machines, and with the policy
 * on huge pages, whatever the speed of the core. */
#pragma once

/* CPU nanoseconds for a byte, or NAN where the memory could not be had. */
typedef struct {
    double heap;   /* in small pages, as a heap that grows step by step gets them */
    double block;  /* one large malloc, which has huge pages if the host gives them unasked */
    double shared; /* between processes */
} NewMemoryCosts;

/* The mean in which SECOND has the weight SHARE. */
static inline NewMemoryCosts new_memory_mean(NewMemoryCosts first, NewMemoryCosts second,
                                             double share)
{
    return (NewMemoryCosts){
        first.heap + share * (second.heap - first.heap),
        first.block + share * (second.block - first.block),
        first.shared + share * (second.shared - first.shared),
    };
}
