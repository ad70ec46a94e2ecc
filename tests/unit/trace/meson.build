unit_tests += ['trace/darshan', 'trace/dftracer', 'trace/evidence', 'trace/strace', 'trace/workload']
