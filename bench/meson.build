# Each folder adds its files to `sources` and the libraries that it alone uses to `libraries`.
bench_include = include_directories('.')
sources = []
libraries = [dependency('threads'), cc.find_library('m')]

subdir('base')
subdir('json')
subdir('console')
subdir('store')
subdir('format')
subdir('format/write')
subdir('image')
subdir('image/encode')
subdir('host')
subdir('model')
subdir('dataset')
subdir('cache')
subdir('measure')
subdir('meter')
subdir('pipeline')
subdir('python')
subdir('checkpoint')
subdir('synth')
subdir('trace')
subdir('cluster')
subdir('advice')
subdir('job')
subdir('study')
subdir('verify')
subdir('report/findings')
subdir('report/terminal')
subdir('report/page')
subdir('cli')

feedbench_library = static_library(
  'feedbench',
  sources,
  include_directories: bench_include,
  dependencies: libraries,
)
feedbench_dep = declare_dependency(
  link_with: feedbench_library,
  include_directories: bench_include,
  dependencies: libraries,
)
