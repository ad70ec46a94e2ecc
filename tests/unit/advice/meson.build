unit_tests += ['advice/job', 'advice/run', 'advice/study']
