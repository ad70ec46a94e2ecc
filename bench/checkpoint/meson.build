sources += files('checkpoint.c', 'content.c', 'load.c', 'model.c', 'result.c', 'writers.c')
sources += custom_target(
  input: model_files,
  output: 'builtin_models.c',
  command: [embed, 'builtin_models', '@OUTPUT@', '@INPUT@'],
)
