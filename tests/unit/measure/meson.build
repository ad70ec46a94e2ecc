unit_tests += ['measure/bottleneck', 'measure/series']
