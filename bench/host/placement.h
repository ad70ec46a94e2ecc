/* Which CPUs a worker gets: pure functions of a list of CPUs. */
#pragma once

#include <stdbool.h>

typedef enum { PIN_CORE, PIN_NODE, PIN_NONE } Pinning;

/* A hardware thread. */
typedef struct {
    unsigned number; /* the kernel's, as is the node's */
    unsigned node;
    unsigned core;
    bool sibling; /* not the first of its core in the list */
} Cpu;

/* At least one CPU, sorted by node and then by core. */
typedef struct {
    const Cpu *cpus;
    unsigned count;
    double quota; /* in CPUs, or NAN */
} CpuList;

/* COUNT CPUs of a list from FIRST on, with or without the siblings among them. */
typedef struct {
    unsigned first;
    unsigned count;
    bool siblings;
} Placement;

Placement placement_choose(CpuList list, Pinning pinning, unsigned worker, unsigned worker_count);

/* The CPUs of part INDEX of COUNT: whole cores while there are enough of them. */
Placement placement_share(CpuList list, unsigned index, unsigned count);

unsigned placement_count_nodes(CpuList list);
unsigned placement_count_cores(CpuList list);
