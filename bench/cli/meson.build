main_source = files('main.c')
sources += files(
  'advise.c',
  'arguments.c',
  'commands.c',
  'completion.c',
  'flags.c',
  'generate.c',
  'help.c',
  'manual.c',
  'output.c',
  'report.c',
  'run.c',
  'site.c',
  'verify.c',
  'workloads.c',
)
