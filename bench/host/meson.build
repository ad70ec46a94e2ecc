sources += files(
  'cgroup.c',
  'describe.c',
  'device.c',
  'kernel.c',
  'mount.c',
  'nfs.c',
  'placement.c',
  'process.c',
  'sampler.c',
  'topology.c',
  'tree.c',
)
libraries += dependency('hwloc', version: '>=2.1', include_type: 'system')
