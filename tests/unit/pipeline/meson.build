unit_tests += ['pipeline/buffers', 'pipeline/plan']
