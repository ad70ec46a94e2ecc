unit_tests += ['host/cgroup', 'host/describe', 'host/placement', 'host/process', 'host/sampler']
