# The beds set the speeds that tests compare with, so no sanitizer may slow them.
executable('forbid', 'forbid.c', override_options: ['b_sanitize=none'])

fuse = dependency('fuse3', version: '>=3.12', required: false)
if fuse.found()
  executable(
    'fuse_bed',
    files('fuse/behaviour.c', 'fuse/main.c', 'fuse/operations.c', '../../bench/base/clock.c'),
    include_directories: bench_include,
    dependencies: [fuse, dependency('threads')],
    override_options: ['b_sanitize=none'],
  )
endif

# The program itself, on a store and an allocator that fail as FEEDBENCH_FAULT says.
allocators = ['malloc', 'calloc', 'realloc', 'aligned_alloc', 'strdup', 'strndup']
executable(
  'feedbench_faulty',
  ['faulty.c', main_source, handover_source],
  link_args: '-Wl,--wrap=' + ',--wrap='.join(allocators),
  dependencies: feedbench_dep,
)
