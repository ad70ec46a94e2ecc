unit_tests += [
  'host/cgroup',
  'host/describe',
  'host/new_memory',
  'host/placement',
  'host/process',
  'host/sampler',
]
