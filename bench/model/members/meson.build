sources += files(
  'advice.c',
  'compare.c',
  'dataset.c',
  'frame.c',
  'host.c',
  'qualify.c',
  'run.c',
  'storage.c',
  'summary.c',
  'sweep.c',
  'timeline.c',
  'verify.c',
)
