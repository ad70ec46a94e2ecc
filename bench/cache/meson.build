sources += files(
  'flush.c',
  'limit.c',
  'meter.c',
  'pages.c',
  'prepare.c',
  'reread.c',
  'reuse.c',
  'sample.c',
  'survey.c',
)
