sources += files(
  'accelerator.c',
  'context.c',
  'control.c',
  'machine.c',
  'meter.c',
  'prepare.c',
  'progress.c',
  'recorder.c',
  'watch.c',
)
