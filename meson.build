project(
  'feedbench',
  'c',
  version: '0.1.0',
  meson_version: '>=0.61',
  default_options: ['c_std=c17', 'buildtype=release', 'debug=true', 'warning_level=2'],
)

cc = meson.get_compiler('c')
add_project_arguments(
  '-D_GNU_SOURCE',
  '-D_FILE_OFFSET_BITS=64',
  # A fused multiply-add rounds differently, and output checksums must not depend on the CPU.
  '-ffp-contract=off',
  cc.get_supported_arguments(
    '-Wconversion',
    '-Wformat=2',
    '-Wmissing-prototypes',
    '-Wshadow',
    '-Wstrict-prototypes',
    '-Wundef',
    '-Wvla',
    '-Wwrite-strings',
  ),
  language: 'c',
)

subdir('workloads')
subdir('bench')

# Linked whole, so that a name defined in two folders is an error and not a silent choice.
feedbench = executable(
  'feedbench',
  [main_source, handover_source],
  link_whole: feedbench_library,
  include_directories: bench_include,
  dependencies: libraries,
  install: true,
)

if mpi.found()
  executable(
    'feedbench-mpi',
    [main_source, mpi_source],
    link_whole: feedbench_library,
    include_directories: bench_include,
    dependencies: [libraries, mpi],
    install: true,
  )
endif

subdir('tests')
subdir('docs')
