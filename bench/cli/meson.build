main_source = files('main.c')
sources += files(
  'arguments.c',
  'commands.c',
  'flags.c',
  'help.c',
  'output.c',
  'workloads.c',
)
