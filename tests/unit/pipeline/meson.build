unit_tests += ['pipeline/buffers', 'pipeline/new_memory', 'pipeline/order', 'pipeline/plan', 'pipeline/reader']
