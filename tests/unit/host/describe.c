#include "machine.h"

#include "base/array.h"
#include "base/file.h"
#include "base/units.h"
#include "host/host.h"
#include "host/mount.h"

#include <sys/stat.h>

#define DISK "sys/devices/pci0/0000:3b:00.0/nvme/nvme0/nvme0n1"

static Json *describe(const char *root, const char *const *paths, size_t count)
{
    Error error = {0};
    Topology *topology = topology_load(&error);
    assert_non_null(topology);
    Json *host = host_describe_at(root, topology, paths, count);
    topology_destroy(topology);
    return host;
}

/* A machine with one more mount, on the folder "my data". DETAILS follow the dash. */
static Json *describe_mount(const char *machine, const char *device, const char *details)
{
    char folder[PATH_MAX];
    mount_point_make("my data", folder);
    char *mounts = string_format("900001 1 8:1 / / rw - ext4 /dev/sda1 rw\n"
                                 "900002 1 0:9 / %.*smy\\040data rw - tmpfs hidden rw\n"
                                 "900003 1 %s / %.*smy\\040data ro,noatime shared:7 - %s\n",
                                 (int)strlen(folder) - 7, folder, device, (int)strlen(folder) - 7,
                                 folder, details);
    machine_write(machine, "proc/self/mountinfo", mounts);
    free(mounts);
    const char *paths[] = {scratch_path("my data/{a,b}/train-*"), folder};
    Json *host = describe(scratch_path(machine), paths, COUNT_OF(paths));
    assert_int_equal(json_length(json_get(host, "mounts")), 1);
    assert_string_equal(json_string(host, "mounts.0.path", ""), folder);
    Json *mount = json_copy(json_get(host, "mounts.0"));
    json_free(host);
    return mount;
}

TEST(an_nfs_mount_gives_its_settings)
{
    machine_write("nfs", "sys/class/bdi/0:53/read_ahead_kb", "128\n");
    Json *mount = describe_mount(
        "nfs", "0:53",
        "nfs4 nas:/ifs/a\\040b rw,vers=4.1,rsize=1048576,hard,mountproto=udp,proto=tcp,timeo=600");
    assert_string_equal(json_string(mount, "source", ""), "nas:/ifs/a b");
    assert_contains(json_string(mount, "options", ""), "ro,noatime,vers=4.1,rsize");
    assert_near(json_number(mount, "read_ahead_bytes"), 128 * KIB, 0);
    assert_int_equal(json_type(json_get(mount, "device")), JSON_NULL);
    assert_true(json_equals(mount, "nfs.version", "4.1"));
    assert_true(json_equals(mount, "nfs.proto", "tcp"));
    assert_near(json_number(mount, "nfs.rsize"), MIB, 0);
    assert_near(json_number(mount, "nfs.nconnect"), 1, 0);
    assert_near(json_number(mount, "nfs.timeout_seconds"), 60, 0);
    assert_true(json_is_true(mount, "nfs.hard"));
    json_free(mount);
}

TEST(a_partition_is_described_by_its_disk)
{
    machine_write("nvme", DISK "/nvme0n1p2/partition", "2\n");
    machine_write("nvme", DISK "/nvme0n1p2/size", "2048\n");
    machine_write("nvme", DISK "/device/model", "Fast Disk 9000     \n");
    machine_write("nvme", DISK "/queue/rotational", "0\n");
    machine_write("nvme", DISK "/queue/scheduler", "none [mq-deadline] kyber\n");
    machine_write("nvme", DISK "/queue/read_ahead_kb", "4096\n");
    machine_write("nvme", "sys/devices/pci0/0000:3b:00.0/numa_node", "1\n");
    machine_write("nvme", "sys/dev/block/.keep", "");
    assert_int_equal(
        symlink("../../../" DISK "/nvme0n1p2", scratch_path("nvme/sys/dev/block/259:2")), 0);
    Json *mount = describe_mount("nvme", "259:2", "xfs /dev/nvme0n1p2 rw");
    assert_true(json_equals(mount, "options", "ro,noatime"));
    assert_true(json_equals(mount, "device.name", "nvme0n1p2"));
    assert_true(json_equals(mount, "device.model", "Fast Disk 9000"));
    assert_true(json_equals(mount, "device.scheduler", "mq-deadline"));
    assert_int_equal(json_type(json_get(mount, "device.rotational")), JSON_BOOL);
    assert_false(json_is_true(mount, "device.rotational"));
    assert_near(json_number(mount, "device.numa_node"), 1, 0);
    assert_near(json_number(mount, "device.bytes"), MIB, 0);
    assert_near(json_number(mount, "read_ahead_bytes"), 4 * MIB, 0);
    assert_int_equal(json_type(json_get(mount, "nfs")), JSON_NULL);
    json_free(mount);
}

TEST(passwords_stay_out_of_a_result)
{
    static const char *const cases[][3] = {
        {"cifs //nas/a rw,password=hun\\054ter2,user=jo", "//nas/a", "password=***,user=jo"},
        {"ceph 10.0.0.1:6789:/ rw,name=a,secret=hunter2", "10.0.0.1:6789:/", "name=a,secret=***"},
        {"fuse https://jo:hun@ter2@nas/dav rw", "https://jo:***@nas/dav", ""},
        {"fuse ftpfs#ftp://jo:hunter2@nas/ rw", "ftpfs#ftp://jo:***@nas/", ""},
        {"fuse jo:hunter2@nas rw", "jo:***@nas", ""},
        {"fuse.rclone :s3,Secret_Key=hunter2,acl=x:b rw", ":s3,Secret_Key=***,acl=x:b", ""},
        {"fuse.sshfs jo@nas:/data rw", "jo@nas:/data", ""},
        {"lustre 10.0.0.1@tcp:10.0.0.2@tcp:/fs rw", "10.0.0.1@tcp:10.0.0.2@tcp:/fs", ""},
    };
    for (size_t i = 0; i < COUNT_OF(cases); i++) {
        Json *mount = describe_mount("secret", "0:60", cases[i][0]);
        assert_string_equal(json_string(mount, "source", ""), cases[i][1]);
        assert_contains(json_string(mount, "options", ""), cases[i][2]);
        assert_null(strstr(json_string(mount, "options", ""), "ter2"));
        json_free(mount);
    }
}

TEST(the_mount_of_a_path_is_the_kernel_s)
{
    MountTable table;
    mount_table_load("", &table);
    assert_int_equal(symlink("/proc/self/status", scratch_path("link")), 0);
    const Mount *mount = mount_table_find(&table, scratch_path("link"));
    struct stat status;
    assert_int_equal(stat("/proc/self/status", &status), 0);
    assert_true(mount && mount->device == status.st_dev);
    assert_ptr_equal(mount_table_find(&table, "no/such/*"), mount_table_find(&table, "."));
    assert_null(path_below("/database", "/data"));
    mount_table_free(&table);
}

TEST(this_machine_agrees_with_the_c_library)
{
    Json *host = describe("", NULL, 0);
    assert_near(json_number(host, "cpu.threads"), (double)sysconf(_SC_NPROCESSORS_ONLN), 0);
    assert_true(json_number(host, "cpu.usable") <= json_number(host, "cpu.allowed"));
    assert_true(json_number(host, "memory_bytes") <=
                (double)sysconf(_SC_PHYS_PAGES) * (double)sysconf(_SC_PAGESIZE));
    assert_near(json_number(host, "usable_memory_bytes"), host_memory_bytes(), 0);
    char name[HOST_NAME_MAX + 1] = "";
    assert_int_equal(gethostname(name, sizeof name), 0);
    assert_true(json_equals(host, "name", name));
    json_free(host);
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(an_nfs_mount_gives_its_settings),
        cmocka_unit_test(a_partition_is_described_by_its_disk),
        cmocka_unit_test(passwords_stay_out_of_a_result),
        cmocka_unit_test(the_mount_of_a_path_is_the_kernel_s),
        cmocka_unit_test(this_machine_agrees_with_the_c_library),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
