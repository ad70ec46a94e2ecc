cmocka = dependency('cmocka', required: get_option('tests'))
if cmocka.found()
  subdir('unit')
  subdir('beds')
  subdir('benchmarks')
  subdir('fuzz')
  subdir('tools')
endif
