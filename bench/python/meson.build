sources += files('listener.c', 'process.c', 'python.c', 'turns.c')
sources += custom_target(
  input: ['driver.py', 'pytorch_loader.py', 'tensorflow_loader.py'],
  output: 'python_sources.c',
  command: [embed, 'python_sources', '@OUTPUT@', '@INPUT@'],
)
