sources += files(
  'audit.c',
  'census.c',
  'checksums.c',
  'counts.c',
  'describe.c',
  'lookalike.c',
  'verify.c',
)
