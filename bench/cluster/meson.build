sources += files(
  'agreement.c',
  'cluster.c',
  'collect.c',
  'exchange.c',
  'heartbeat.c',
  'hosts.c',
  'launcher.c',
  'layout.c',
  'lockstep.c',
  'outcome.c',
  'pace.c',
)

# Each program gets one of these. The library, and so `feedbench`, needs no MPI.
handover_source = files('handover.c')
mpi_source = files('mpi.c')

# Before version 1.6, meson's own search finds Open MPI but not MPICH.
mpi = dependency('', required: false)
mpi_package = get_option('mpi_package')
if mpi_package == '' and not get_option('mpi').disabled()
  mpi = dependency('mpi', language: 'c', include_type: 'system', required: false)
endif
if not mpi.found()
  mpi = dependency(
    mpi_package == '' ? 'mpich' : mpi_package,
    include_type: 'system',
    required: get_option('mpi'),
    not_found_message: 'No MPI was found, so feedbench-mpi is not built; see docs/reference/clusters.md',
  )
endif
