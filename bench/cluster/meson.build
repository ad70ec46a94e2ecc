sources += files(
  'agreement.c',
  'cluster.c',
  'collect.c',
  'exchange.c',
  'generation.c',
  'job.c',
  'launcher.c',
  'lockstep.c',
  'outcome.c',
  'pace.c',
  'pulse.c',
  'seating.c',
)

# Each program gets one of these. The library, and so `feedbench`, needs no MPI.
handover_source = files('handover.c')
mpi_source = files('mpi.c')
mpi = dependency('mpi', language: 'c', include_type: 'system', required: get_option('mpi'))
