#include "model/members/rows.h"

static const Member loader_rows[] = {
    FREE("set", "The `--set` values, as typed"),
    TEXT("python", "Its version"),
    CHOICE("framework", "Whose loader the function returned", WORDS("pytorch", "tensorflow")),
    TEXT("keywords[]", "Those that the function was given"),
    SECONDS("import_seconds", "Importing the file, off the clock"),
    SECONDS("setup_seconds", "Calling the function, off the clock"),
    SECONDS("epoch_pause_seconds", "The time lost at the start of each later epoch"),
    COUNT("batch_size", "The most samples in a batch"),
    BYTES("batch_bytes", "The size of a batch's arrays"),
    COUNT("turns", "How often each worker delivered a batch"),
    COUNT("processes", "Worker processes at one time"),
    COUNT("processes_started", "Those seen in the whole run, helpers included"),
    BYTES("shared_memory_bytes", "The most by which a host's `/dev/shm` grew"),
    BYTES("shared_memory_size_bytes", "The size of `/dev/shm`"),
    OBJECT("worker_time", "Of the workers or, without any, of the main process"),
    SHARE("worker_time.cpu", "On a CPU, or waiting for one"),
    SHARE("worker_time.storage", "In a call on a file, or a page fault"),
    SHARE("worker_time.main", "Waiting for the main process, or for a socket"),
    SHARE("worker_time.asleep", "In a sleep of their own"),
    SHARE("main_busy_share", "The time in which the main thread was not waiting for them"),
    NUMBER("meter_cores", "What feedbench itself used, which no other figure includes"),
};
MEMBERS(loader, "A real loader", "See [Your own loader](loaders.md).");
