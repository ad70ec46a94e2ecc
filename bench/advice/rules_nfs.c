/* The NFS mount under a run. */
#include "advice/rules.h"

#include "base/affix.h"
#include "format/format.h"

static const Json *nfs_mount_find(const Json *run)
{
    JSON_FOR_EACH (mount, json_get(run, "hosts.0.mounts")) {
        if (json_type(json_get(mount, "nfs")) == JSON_OBJECT)
            return mount;
    }
    return NULL;
}

Grade check_nfs_read_size(const Json *run, const AdviceSettings *limits, Json *finding)
{
    const Json *mount = nfs_mount_find(run);
    double rsize = json_number(mount, "nfs.rsize");
    if (!(rsize < (double)limits->nfs_read_bytes))
        return GRADE_SILENT;
    finding_message(finding, "%s is mounted with an rsize of %s, so larger reads are split.",
                    json_string(mount, "path", "The dataset"), units_bytes_binary(rsize).text);
    finding_evidence(finding, {"rsize", rsize},
                     {"mean_request_bytes", json_number(run, "storage.nfs.mean_read_bytes")});
    finding_remedy(finding,
                   &(Remedy){.advice = "Mount with a larger rsize and run again. The "
                                       "server may cap it: /proc/mounts shows the outcome.",
                             .system = "mount -o rsize=1048576"});
    return run_grade(run, limits, run_is_held_by(run, "storage"));
}

Grade check_nfs_connections(const Json *run, const AdviceSettings *limits, Json *finding)
{
    const Json *mount = nfs_mount_find(run);
    double rate = json_number(run, "storage.nfs.bytes") / json_number(run, "summary.seconds") /
                  (double)json_length(json_get(run, "hosts"));
    if (json_number(mount, "nfs.nconnect") != 1 || !(rate > 0) || !run_is_held_by(run, "storage"))
        return GRADE_SILENT;
    double queued = json_number(run, "storage.nfs.mean_queue_seconds");
    double round_trip = json_number(run, "storage.nfs.mean_round_trip_seconds");
    finding_message(finding, "The run waited for storage while one connection carried all of %s.",
                    units_byte_rate(rate).text);
    finding_evidence(finding, {"nconnect", 1}, {"bytes_per_second", rate},
                     {"mean_queue_seconds", queued}, {"mean_round_trip_seconds", round_trip});
    finding_remedy(finding,
                   &(Remedy){.advice = "Mount with several connections and run again. Unmount "
                                       "everything from that server first: its mounts share them.",
                             .system = "mount -o nconnect=8, from Linux 5.3"});
    return run_grade(run, limits, rate >= CONNECTION_BYTES_PER_SECOND || queued > round_trip);
}

Grade check_nfs_read_ahead(const Json *run, const AdviceSettings *limits, Json *finding)
{
    const Json *mount = nfs_mount_find(run);
    double bytes = json_number(mount, "read_ahead_bytes");
    if (!(bytes < 4 * (double)limits->nfs_read_bytes) ||
        json_equals(run, "workload.cache", "direct") ||
        format_named(json_string(run, "dataset.format", ""))->single_record)
        return GRADE_SILENT;
    finding_message(finding,
                    "%s reads only %s ahead. A loader with one read in flight for each file, as "
                    "tf.data and PyTorch have, then waits for every round trip.",
                    json_string(mount, "path", "The mount"), units_bytes_binary(bytes).text);
    finding_evidence(finding, {"read_ahead_bytes", bytes},
                     {"mean_request_bytes", json_number(run, "storage.nfs.mean_read_bytes")});
    finding_remedy(
        finding, &(Remedy){.advice = "Raise the mount's read-ahead. A run with one read in flight "
                                     "for each file, before and after, shows what a job gains.",
                           .system = "echo 15360 > /sys/class/bdi/$(mountpoint -d MOUNT)/"
                                     "read_ahead_kb, or [nfsrahead] in /etc/nfs.conf"});
    finding_try(finding, "--queue-depth 1");
    return run_grade(run, limits, run_is_held_by(run, "storage"));
}

/* Only what the mount lacks. TCP replaces UDP, but never RDMA. */
static void retry_options_propose(const Json *mount, Json *finding)
{
    Text options = {0};
    if (starts_with(json_string(mount, "nfs.proto", ""), "udp"))
        text_append(&options, ",proto=tcp");
    if (!json_is_true(mount, "nfs.hard"))
        text_append(&options, ",hard");
    if (json_number(mount, "nfs.timeout_seconds") < 60)
        text_append(&options, ",timeo=600");
    if (options.length > 0)
        json_put_format(finding, "system", "mount -o %s", text_string(&options) + 1);
    text_free(&options);
}

Grade check_nfs_retransmissions(const Json *run, const AdviceSettings *limits, Json *finding)
{
    double again = json_number(run, "storage.nfs.retransmissions");
    double reads = json_number(run, "storage.nfs.reads");
    if (!(again > 0 && again >= limits->retransmit_share * reads))
        return GRADE_SILENT;
    finding_message(
        finding, "%s of %s NFS reads had to be sent again, after a timeout or a lost connection.",
        units_count(again).text, units_count(reads).text);
    finding_evidence(finding, {"retransmissions", again}, {"reads", reads});
    finding_remedy(finding,
                   &(Remedy){.advice = "Look for packet loss, a mismatched MTU or an "
                                       "overloaded server; `nfsstat -rc` keeps the count."});
    retry_options_propose(nfs_mount_find(run), finding);
    return run_is_starved(run, limits) ? GRADE_HIGH : GRADE_WARN;
}
