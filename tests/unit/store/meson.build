unit_tests += ['store/engine']
if has_s3
  unit_tests += ['store/s3']
endif
