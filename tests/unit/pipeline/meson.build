unit_tests += ['pipeline/buffers', 'pipeline/new_memory', 'pipeline/plan']
