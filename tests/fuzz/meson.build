# Without the option the targets are still compiled, so that they keep up with the code.
foreach name : [
  'example',
  'image',
  'indexes',
  'inflate',
  'json',
  'manifest',
  'parquet',
  'patterns',
  'tar',
  'tfrecord',
  'trace',
  'values',
  'workload',
]
  build_target(
    'fuzz_' + name,
    name + '.c',
    target_type: get_option('fuzzers') ? 'executable' : 'static_library',
    include_directories: include_directories('../unit'),
    dependencies: feedbench_dep,
    link_args: get_option('fuzzers') ? ['-fsanitize=fuzzer'] : [],
  )
endforeach
