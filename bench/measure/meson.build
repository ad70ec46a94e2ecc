sources += files(
  'bottleneck.c',
  'measurement.c',
  'merge.c',
  'predict.c',
  'run_result.c',
  'series.c',
  'snapshot.c',
  'soundness.c',
  'statistics.c',
  'steady.c',
  'summary.c',
  'visits.c',
)
