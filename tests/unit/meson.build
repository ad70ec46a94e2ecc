# Each folder mirrors one of bench/ and adds the names of its test programs to `unit_tests`.
unit_tests = []
subdir('base')
subdir('json')
subdir('console')
subdir('store')
subdir('format')
subdir('image')
subdir('host')
subdir('model')
subdir('dataset')
subdir('cache')
subdir('measure')
subdir('pipeline')
subdir('python')
subdir('checkpoint')
subdir('synth')
subdir('trace')
subdir('cluster')
subdir('advice')
subdir('study')
subdir('verify')
subdir('cli')

unit_dep = declare_dependency(
  link_whole: static_library('unit', 'unit.c', dependencies: [feedbench_dep, cmocka]),
  include_directories: include_directories('.'),
  dependencies: [feedbench_dep, cmocka],
)

foreach name : unit_tests
  test(
    name,
    executable(name.underscorify(), name + '.c', dependencies: unit_dep),
    workdir: meson.project_source_root(),
    suite: 'unit',
    timeout: 300,
  )
endforeach
