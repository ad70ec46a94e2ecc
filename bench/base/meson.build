sources += files(
  'array.c',
  'clock.c',
  'error.c',
  'file.c',
  'histogram.c',
  'interrupt.c',
  'numbers.c',
  'parallel.c',
  'random.c',
  'text.c',
  'units.c',
)
