sources += files(
  'list.c',
  'members.c',
  'loader.c',
  'option.c',
  'quantity.c',
  'result.c',
  'shape.c',
  'suggest.c',
  'training.c',
  'workload.c',
  'workload_file.c',
  'workload_options.c',
)
subdir('members')

embed = find_program('embed.py')
sources += custom_target(
  input: workload_files,
  output: 'builtin_workloads.c',
  command: [embed, 'builtin_workloads', '@OUTPUT@', '@INPUT@'],
)
sources += custom_target(
  input: job_files,
  output: 'builtin_jobs.c',
  command: [embed, 'builtin_jobs', '@OUTPUT@', '@INPUT@'],
)

# `git archive`, and so `meson dist`, writes the commit into the next line; see .gitattributes.
archived_commit = '$Format:%h$'
# An archive unpacked inside another repository must not take that one's commit.
in_checkout = import('fs').exists(meson.project_source_root() / '.git')
has_commit = in_checkout and find_program('git', required: false).found()
sources += vcs_tag(
  command: has_commit ? ['git', 'describe', '--always', '--dirty'] : ['false'],
  input: configure_file(
    input: 'version.c.in',
    output: 'version.c.tag',
    configuration: {'VERSION': meson.project_version(), 'COMMIT': '@VCS_TAG@'},
  ),
  output: 'version.c',
  fallback: archived_commit.startswith('$') ? 'unknown' : archived_commit,
)
