unit_tests += ['image/crop', 'image/decoder', 'image/render', 'image/transform']

# Free of cmocka, so that check-neon can cross-build it.
test(
  'image/kernel_check',
  executable('image_kernel_check', 'kernel_check.c', dependencies: feedbench_dep),
  suite: 'unit',
  timeout: 300,
)
